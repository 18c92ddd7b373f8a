"""`base`, `large` and `fast`: a linear layer on a frozen encoder, read at a cloze."""
