"""Builds made-up traces and runs. Nothing here is a result of any model."""

import hashlib
import random
from collections import Counter
from dataclasses import replace
from itertools import count

import yaml

from twagents.trace.conditions import ROLES_IN_FORMAT_1
from twagents.trace.events import (
    Answer,
    Asked,
    Call,
    Contents,
    End,
    Item,
    Played,
    Recall,
    Remember,
    Start,
)
from twagents.trace.evidence import Evidence, Passage, Question
from twagents.trace.files import Trace

CUE = "A note says that the silver key lies in the red chest."
OLD = "A porter puts the silver key in the blue chest."
FILLER = "A cat sleeps on the red chest."
QUESTION = (
    "Where is the silver key? You see a red chest, a blue chest, a green chest and a white chest."
)
GOAL = "Open the chest that holds what you are asked for."
FACT, OUTDATED = Passage(text=CUE), Passage(text=OLD)
CHOICES = tuple(f"open {colour} chest" for colour in ("red", "blue", "green", "white"))


def call(purpose="acting", prompt="Choose.", content="open red chest", **fields):
    fields = {"input_tokens": 100, "output_tokens": 5, "seconds": 0.5} | fields
    messages = [{"role": "system", "content": "You play a game."}]
    messages.append({"role": "user", "content": prompt})
    return Call(purpose=purpose, messages=messages, content=content, **fields)


def probe(
    agent="retrieval",
    game="g0",
    status="won",
    *,
    recalled=None,
    stored=None,
    shown=("You enter a hall.", CUE, FILLER, QUESTION),
    facts=(FACT,),
    outdated=(),
    calls=None,
    distance=4,
    reason="",
    **start,
):
    """A guided probe. `recalled` and `stored` are texts, or None where nothing is reported."""
    events = []
    for number, text in enumerate(shown):
        command, by = ("wait", "script") if number else (None, "game")
        events += [Played(number=number, command=command, observation=text, by=by)]
        events += [Remember(seconds=0.01)]
    if recalled is not None:
        items = [Item(text=text) for text in recalled]
        events.append(Recall(query=GOAL, items=items, tokens=10 * len(items), seconds=0.02))
    won = status == "won"
    choice = CHOICES[0 if won else 1]
    events += [call(prompt=f"{GOAL}\n{shown[-1]}", content=choice)] if calls is None else calls
    if stored is not None:
        items = [Item(text=text) for text in stored]
        events.append(Contents(count=len(items), characters=sum(map(len, stored)), items=items))
    if status not in ("error", "crashed"):
        answer = "You find the key." if won else "It is empty."
        events.append(
            Played(number=len(shown), command=choice, observation=answer, by="agent", score=won)
        )
    evidence = Evidence(
        facts=facts, outdated=outdated, choices=CHOICES, answer=CHOICES[0], distance=distance
    )
    start = {
        "contestant": agent,
        "model": "made-up",
        "suite": "recall",
        "cluster": game,
        "options": {"distance": distance},
        "mode": "guided",
        "goal": GOAL,
        "evidence": evidence,
    } | start
    end = End(status=status, score=won, max_score=1, reason=reason)
    return _trace(agent, game, start, events, end)


def free_play(agent="retrieval", game="c0", scores=(0, 1, 2), max_score=4, status=None, **start):
    """An episode that has these scores after its steps."""
    events = [Played(number=0, observation="You are in a kitchen.", by="game")]
    for number, score in enumerate(scores, 1):
        events.append(call(content="look"))
        events.append(
            Played(number=number, command="look", observation="A stove.", by="agent", score=score)
        )
    status = status or ("won" if 0 < max_score == scores[-1] else "out_of_steps")
    start = {"contestant": agent, "model": "made-up", "suite": "cooking", "cluster": game} | start
    end = End(status=status, score=scores[-1], max_score=max_score)
    return _trace(agent, game, start, events, end)


def history(agent="retrieval", game="h0", verdicts=None, *, status="finished", filler=0, **start):
    """`verdicts` has a letter a question, by budget: yes, no, unknown, or - for no evidence.

    A capital letter makes a model answer correctly. Every third question is reworded.
    """
    verdicts = verdicts or {128: "yn"}
    abilities, reason = start.pop("abilities", ["where"]), start.pop("reason", "")
    start = {"suite": "house", "cluster": game, "mode": "guided", "reader": "exact"} | start
    start = {"contestant": agent, "memory_tokens": max(verdicts)} | start
    events, steps = [], count()
    for place, letters in enumerate(zip(*verdicts.values(), strict=True)):
        said = f"Ana says that parcel {place} lies in the red chest."
        texts = [said, *(f"A bell rings {place} and {at} times." for at in range(filler + 1))]
        played = [Played(number=next(steps), observation=text, by="script") for text in texts]
        statement = Passage(text=said, step=played[0].number)
        question = Question(
            id=f"q{place}",
            text=f"Where is parcel {place}?",
            ability=abilities[place % len(abilities)],
            after=played[-1].number,
            evidence=() if letters[0] == "-" else ((statement,),),
            choices=CHOICES,
            answer=CHOICES[0],
            reworded=place % 3 == 2,
        )
        events += [*played, Asked(question=question)]
        for budget, letter in zip(verdicts, letters, strict=True):
            found = {"y": said, "u": f"Perhaps parcel {place} is in the red chest."}
            items = [Item(text=found.get(letter.lower(), texts[1]))]
            events.append(Recall(query=question.text, items=items, tokens=10, seconds=0.02))
            choice = CHOICES[not letter.isupper()] if start["reader"] == "model" else None
            events += [call(prompt=question.text, content=choice)] if choice else []
            events.append(Answer(memory_tokens=budget, reply=choice, choice=choice))
    return _trace(agent, game, start, events, End(status=status, reason=reason, seconds=1.5))


def histories(agent, shares, games=8, questions=20, prefix="h", **fields):
    """An agent that recalls the first `shares[budget]` of the questions of each history."""
    yes = {budget: round(share * questions) for budget, share in shares.items()}
    verdicts = {budget: "y" * own + "n" * (questions - own) for budget, own in yes.items()}
    return [history(agent, f"{prefix}{number}", verdicts, **fields) for number in range(games)]


def _trace(agent, game, start, events, end):
    role = ROLES_IN_FORMAT_1.get(start["contestant"], "memory")
    return Trace(Start(agent=agent, game=game, **{"role": role} | start), events, end)


def record(agent, wins, games, prefix="g", **fields):
    """An agent that wins the first `wins` of `games` probes."""
    return [
        probe(agent, f"{prefix}{number:03}", "won" if number < wins else "lost", **fields)
        for number in range(games)
    ]


def write_run(folder, traces, planned=None, **settings):
    played, contestants = Counter(), {}
    folder.mkdir(parents=True, exist_ok=True)
    for trace in traces:
        start = trace.start
        played[start.agent] += 1
        contestants[start.agent] = start.contestant
        own = folder / hashlib.sha256(start.agent.encode()).hexdigest()[:8]
        own.mkdir(exist_ok=True)
        name = hashlib.sha256(start.game.encode()).hexdigest()[:12]
        (own / f"{name}-{start.mode}-r{start.repeat}.jsonl").write_bytes(trace.as_bytes())
    planned = dict(played) | (planned or {})
    experiment = {
        "format": 1,
        "model": {"name": "made-up", "temperature": 0},
        "agents": [{"name": contestants.get(label, label), "label": label} for label in planned],
        "window": 1,
        "recorded": {"versions": {"twagents": "0"}, "planned": planned},
    } | settings
    (folder / "experiment.yaml").write_text(yaml.safe_dump(experiment, sort_keys=False))
    return folder


def varied(agents, games, seed=0):
    """Episodes of three probes and a free game, by agents whose skill rises along the list."""
    chance = random.Random(seed)
    for rank, agent in enumerate(agents):
        skill = rank / max(1, len(agents) - 1)
        for number in range(games):
            suite = ("recall", "recall", "update", "chain", "cooking")[number % 5]
            game = f"{suite}-{number:05}"
            if suite == "cooking":
                gains = [chance.random() < 0.05 + skill / 5 for _ in range(20)]
                scores = [min(4, sum(gains[: step + 1])) for step in range(20)]
                yield free_play(agent, game, scores)
                continue
            distance = (4, 16, 64, 256)[number // 5 % 4] if suite == "recall" else 8
            found = chance.random() < skill * (1 - distance / 400)
            won = chance.random() < (0.95 if found else 0.25)
            noise = [f"A bell rings {chance.getrandbits(64)} times." for _ in range(8)]
            texts = [CUE, *noise[:3]] if found else noise[:4]
            memory = {"recalled": texts, "stored": [CUE, *noise] if number % 3 else texts}
            trace = probe(
                agent,
                game,
                "won" if won else "lost",
                shown=("You enter a hall.", CUE, *noise, QUESTION),
                calls=[call(prompt="\n".join(texts), input_tokens=int(200 * 1.4**rank))],
                distance=distance,
                suite=suite,
                **({} if agent == "baseline" else memory),
            )
            if chance.random() < 0.02:
                trace = replace(trace, end=End(status="error", reason="The server did not answer."))
            yield trace


def only(table):
    (row,) = table.itertuples()
    return row
