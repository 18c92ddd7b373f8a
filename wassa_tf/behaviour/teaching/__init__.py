"""Model-written text that teaches a model to follow the writer's feeling, and not topic or typing.

Nothing here is shared with `checking`, which would then measure only memory.
"""
