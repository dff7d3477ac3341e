"""Checks, with no model, that games can be won and that questions need memory."""

from collections.abc import Callable, Sequence

from twagents.progress import tracked
from twagents.suites.building import build_games
from twagents.suites.playthrough import check_walkthrough, play
from twagents.suites.probes import PROBES
from twagents.suites.probes.verify.worlds import verify_probes
from twagents.suites.registry import SUITES
from twagents.suites.suite import Finding, GameSpec, HasHistories, World
from twagents.suites.verify.histories import verify_histories


def verify_worlds(
    worlds: Sequence[World],
    *,
    window: int,
    memory_tokens: int,
    count_tokens: Callable[[str], int],
    control: bool = False,
    progress: bool = True,
) -> list[Finding]:
    """Builds and plays one entry's games. With `control`, the evidence may be within easy reach."""
    specs = [spec for world in worlds for spec in world]
    suite = SUITES[specs[0].suite]
    if suite.is_probe:
        return list(
            verify_probes(
                worlds, window, memory_tokens, count_tokens, control=control, progress=progress
            )
        )
    if isinstance(suite, HasHistories):
        window = 0 if control else window
        return list(verify_histories(suite, specs, window, memory_tokens, count_tokens, progress))
    build_games(specs, progress=progress)
    games = map(play, tracked(specs, "Checking games", progress))
    return [finding for played in games for finding in check_walkthrough(played, probe=False)]


def window_holds_evidence(spec: GameSpec, window: int) -> bool:
    """Whether the last `window` steps at a probe's question tell of the answer. Builds nothing."""
    return spec.suite in PROBES and spec.scored and window > PROBES[spec.suite].widest_window(spec)
