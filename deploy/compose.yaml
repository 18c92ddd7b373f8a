services:
  wassa:
    image: tensorflow/serving:2.20.0
    command:
      - --model_config_file=/config/models.config
      - --enable_batching=true
      - --batching_parameters_file=/config/batching.config
      - --rest_api_timeout_in_ms=30000
    # Loopback only: the server has no authentication, and essays are private.
    ports:
      - 127.0.0.1:8500:8500
      - 127.0.0.1:8501:8501
    volumes:
      - ../saved_models/serving:/models/wassa:ro
      - .:/config:ro
    restart: unless-stopped
