"""Running a model elsewhere: the export for TF Serving, and the client for it."""
