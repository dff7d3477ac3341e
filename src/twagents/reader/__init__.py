"""The exact reader: decides from recalled text alone whether it settles a question."""

from twagents.reader.claims import Verdict
from twagents.reader.reader import Reader
from twagents.reader.readings import Reading, readings

__all__ = ["Reader", "Reading", "Verdict", "readings"]
