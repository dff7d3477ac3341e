"""Plays a game in stock TextWorld and in our wrapper, side by side."""

import random
import warnings

import jericho
import textworld

from twagents.game import Game


def play_beside_stock(built, *, rounds=2, random_steps=20):
    """Each round leaves the walkthrough later than the one before. The last one follows it all."""
    with warnings.catch_warnings(action="ignore", category=jericho.UnsupportedGameWarning):
        infos = textworld.EnvInfos(admissible_commands=True)
        stock = textworld.start(str(built.path), request_infos=infos)
    choose = random.Random(0).choice
    walkthrough = built.secrets.walkthrough or ()
    steps = 0
    with Game(built.path) as game:
        for part in range(rounds + 1):
            scripted = len(walkthrough) * part // rounds
            state, turn, played = stock.reset(), game.start(), []
            for step in range(scripted + random_steps):
                assert list(turn.commands) == state["admissible_commands"], played
                played.append(walkthrough[step] if step < scripted else choose(turn.commands))
                (state, score, _), turn = stock.step(played[-1]), game.step(played[-1])
                outcome = "won" if state["won"] else "lost" if state["lost"] else None
                assert (turn.score, turn.outcome, turn.invalid) == (score, outcome, False), played
                if outcome:
                    break
            steps += len(played)
    stock.close()
    assert not walkthrough or turn.outcome == "won"
    return steps
