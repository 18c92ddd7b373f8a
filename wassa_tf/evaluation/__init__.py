"""`evaluate`: measuring a model, or a file of predictions, against labelled essays."""
