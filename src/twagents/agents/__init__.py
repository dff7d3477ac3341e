"""The contestants, and the prompt and budget that they share."""
