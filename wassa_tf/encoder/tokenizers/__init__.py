"""An encoder's tokenizer, read from its files and run as TensorFlow ops."""
