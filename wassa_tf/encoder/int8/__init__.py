"""Running an encoder's blocks in int8.

recipes/int8.py calibrates a model when it is built. Here, `rounding` turns that result and the
float weights into int8 kernels, `litert` makes a model of each block, and `encoder` runs those.
"""
