"""Long histories of a script's life in TextWorld houses, and the benchmark frozen from them."""

from twagents.suites.house.suite import House

__all__ = ["House"]
