"""Model folders: their format, their cards, and where they live. No TensorFlow."""
