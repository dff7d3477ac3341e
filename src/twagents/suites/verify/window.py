"""Whether working memory alone would be enough, which makes a probe no test of memory."""

from twagents.suites.probes import Probe
from twagents.suites.registry import SUITES
from twagents.suites.suite import GameSpec


def window_holds_evidence(spec: GameSpec, window: int) -> bool:
    """Whether the last `window` steps at the question say anything of the answer. Builds nothing.

    False for a game that is no probe, or that asks nothing.
    """
    probe = SUITES[spec.suite]
    return isinstance(probe, Probe) and spec.scored and window > widest_window(probe, spec)


def widest_window(probe: Probe, spec: GameSpec) -> int:
    """The most steps, counted back from the question, in which all twins read the same."""
    twins = [[step for story in twin for step in story.steps] for twin in probe.twins(spec)]
    backwards = enumerate(zip(*map(reversed, twins), strict=False))
    alike = next((count for count, texts in backwards if len(set(texts)) > 1), len(twins[0]))
    # In a chain, the later links are the same in every twin, and are evidence all the same.
    evidence = probe.story(spec).evidence
    return min(alike, evidence.distance) if evidence else alike
