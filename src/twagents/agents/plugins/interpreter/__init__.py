"""A plug-in that runs in another Python, named by `python:` in its entry."""
