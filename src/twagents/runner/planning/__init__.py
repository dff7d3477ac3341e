"""From an experiment file to the episodes that it asks for."""
