# Build from the project's root, after `wassa export`:
#   docker build -f deploy/Dockerfile -t wassa-serving .
FROM tensorflow/serving:2.20.0
COPY deploy/models.config deploy/batching.config /config/
COPY saved_models/serving /models/wassa
CMD ["--model_config_file=/config/models.config", "--enable_batching=true", "--batching_parameters_file=/config/batching.config", "--rest_api_timeout_in_ms=30000"]
