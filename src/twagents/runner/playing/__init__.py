"""A worker's side of a run: it plays jobs, and never touches the run's folder."""
