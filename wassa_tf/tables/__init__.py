"""Reading and writing tables, and finding their columns. Nothing here imports TensorFlow."""
