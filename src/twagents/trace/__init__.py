"""The one record of an episode: its event types, and their files."""
