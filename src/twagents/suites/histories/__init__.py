"""Other people's histories: users' logs, LoCoMo, BEAM and LongMemEval."""
