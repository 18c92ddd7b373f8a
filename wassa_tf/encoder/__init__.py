"""RoBERTa in Keras: its files, its layers, batching by length, and the feature cache."""
