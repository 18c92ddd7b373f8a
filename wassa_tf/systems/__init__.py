"""The systems, and the one graph that runs any of them.

A system is a package with a `Recipe`, a `Head` and a function that fits one. A new one also needs
its names in `recipes.py`. It knows nothing of files or reports.
"""
