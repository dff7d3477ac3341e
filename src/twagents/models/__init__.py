"""Language models and embedders by name, and the meter that every call passes."""
