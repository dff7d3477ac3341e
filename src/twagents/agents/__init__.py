"""The agents, and the prompt and budget that they share."""
