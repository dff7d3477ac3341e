"""Checks, with no model, that games can be won and that questions need memory."""

from twagents.suites.suite import Finding
from twagents.suites.verify.window import window_holds_evidence
from twagents.suites.verify.worlds import verify_worlds

__all__ = ["Finding", "verify_worlds", "window_holds_evidence"]
