"""`wassa app`: a page on this computer, over the same scoring and reports as the commands."""
