"""From an experiment to traces: the plan, the episode loop and the processes that play it."""
