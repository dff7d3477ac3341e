"""What each command does, for the terminal and for Python."""
