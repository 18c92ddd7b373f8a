"""The text graph: TensorFlow ops from raw strings to token ids and lexical features."""
