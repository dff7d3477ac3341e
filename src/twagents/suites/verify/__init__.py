"""Checks, with no model, that games can be won and that probes need memory."""

from twagents.suites.verify.window import window_holds_evidence

__all__ = ["window_holds_evidence"]
