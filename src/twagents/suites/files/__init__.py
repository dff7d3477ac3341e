"""Games that users bring."""

from twagents.suites.files.suite import Files

__all__ = ["Files"]
