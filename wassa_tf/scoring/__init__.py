"""From a user's rows to pred_* columns. TensorFlow is imported only when a local model runs."""
