"""`train` and `crossval`: planning a run, fitting its heads, measuring and saving them."""
