"""Other people's histories: users' logs, and LoCoMo."""
