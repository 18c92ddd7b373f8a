"""Metrics, leak control, splits, the audit and reports. Nothing here imports TensorFlow."""
