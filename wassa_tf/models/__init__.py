"""A trained model: its folder, where to find it, and `Scorer`, the graph that runs it."""
