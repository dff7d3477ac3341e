"""Other parties' memory libraries as contestants, one adapter for each."""
