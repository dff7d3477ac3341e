"""Reads TextWorld's own sentences, for the rule player and for the measures of free play."""

QUESTS = ("cooking", "coin_collector", "treasure_hunter")
"""The suites whose wording it reads."""
