"""TensorFlow ops on raw strings: the screen, cleaning, blinding and lexical features."""
