"""Checks that a probe can be won with its evidence, and in no other way."""
