"""Fitting heads on frozen features, fine-tuning, and cross-validation."""
