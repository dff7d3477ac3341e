"""The houses of a life, as plans and as games. Only an edit of this folder builds them again."""
