"""Metrics from predictions and labels, with their intervals and the audit. No model runs here."""
