"""Running an encoder's blocks in int8.

`calibration` runs once, when a model is built. On a user's machine, `rounding` turns its result and
the float weights into int8 kernels, `litert` makes a model of each block, and `encoder` runs those.
"""
