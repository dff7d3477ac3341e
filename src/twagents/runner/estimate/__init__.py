"""What is left of a run will cost and take. `--dry-run` prints it, and `bench` checks it."""
