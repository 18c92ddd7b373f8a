"""The systems: their recipes, their heads, and the one graph that runs any of them."""
