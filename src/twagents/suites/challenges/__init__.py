"""TextWorld's own challenges, as suites."""
