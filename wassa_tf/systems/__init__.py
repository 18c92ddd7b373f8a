"""The systems: what can be trained. None knows of files or reports.

A system is a package with a `Recipe` (its settings), a `Head` (its layers) and a function that fits
one. A new one is listed in `recipes.py`, in `models.scorer.restore_head` and in `training.fitting`.
"""
