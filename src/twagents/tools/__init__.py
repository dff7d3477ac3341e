"""What a ReAct agent may call, and the loop that calls it."""
