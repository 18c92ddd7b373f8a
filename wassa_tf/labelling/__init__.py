"""Labels from an LLM: asking for them, comparing them, and using them in training."""
