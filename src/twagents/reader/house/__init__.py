"""Reads the text of the `house` suite, in which few steps make sense alone."""
