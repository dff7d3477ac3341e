"""A run's folder: its settings, saved replies and traces. Only the driver writes there."""
