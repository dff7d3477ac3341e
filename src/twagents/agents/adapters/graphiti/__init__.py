"""Graphiti as a contestant."""
