"""Labelled studies: their columns, their writers, leaks between them, and every split."""
