"""A script plays a cooking quest, and the agent decides wherever that takes memory."""

from twagents.suites.guided_cooking.decisions import WIDEST_WINDOW
from twagents.suites.guided_cooking.suite import GUIDED_COOKING, GuidedCooking

__all__ = ["GUIDED_COOKING", "WIDEST_WINDOW", "GuidedCooking"]
