"""The exact reader: decides whether a prompt quotes a question's evidence, and why it does not."""

from twagents.reader.causes import CAUSES
from twagents.reader.reader import VERSION, Reader, Verdict
from twagents.reader.readings import Reading, readings

__all__ = ["CAUSES", "VERSION", "Reader", "Reading", "Verdict", "readings"]
