"""Measure empathy, distress and emotion in what people write."""
