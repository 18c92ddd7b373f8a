"""How scores should respond to what is written: the signal for training, and the test of it."""
