"""Reading and writing tables, column names and corpora. Nothing here imports TensorFlow."""
