"""The rule player's queries, which are the same for every memory and share one budget."""

import random
from functools import partial
from typing import Any

from twagents.agents.baseline import Baseline, FullHistory, WithMemory
from twagents.agents.prompt import Prompter
from twagents.agents.rule_player.policy import Move, Policy
from twagents.protocols import Recalled, Situation


def command_for(situation: Situation, agent: Any, prompter: Prompter, seed: str) -> str:
    """`seed` names the game and the step, and nothing of the agent."""
    policy = Policy(situation)
    if isinstance(agent, FullHistory) or type(agent) is Baseline:
        # What they add to the prompt depends on no query.
        move = policy.move(agent.read(_asking("", situation, situation.memory_tokens)))
    else:
        memory = agent.memory if isinstance(agent, WithMemory) else agent
        move = _after_queries(policy, situation, memory, prompter)
    return random.Random(seed).choice(move.commands)


def _after_queries(policy: Policy, situation: Situation, memory: Any, prompter: Prompter) -> Move:
    budget = prompter.budget(situation)
    queries = (_recipe, _place, _way) if policy.cooks else (_place, _way)
    recalled: list[Recalled] = []
    move = policy.move(recalled)
    for asked, wording in enumerate(queries):
        if not move.thing or not budget.left:
            break
        query, share = wording(move), -(-budget.left // (len(queries) - asked))
        search = partial(memory.recall, _asking(query, situation, share))
        if found := budget.recall(search, query, share=share):
            recalled += found
            move = policy.move(recalled)
    return move


def _asking(query: str, situation: Situation, tokens: int | None) -> Situation:
    return Situation(query, query, window=situation.window, memory_tokens=tokens, is_question=True)


def _recipe(move: Move) -> str:
    return "What does the recipe say?"


def _place(move: Move) -> str:
    return f"Where is the {move.thing}?"


def _way(move: Move) -> str:
    start = f" from the {move.here}" if move.here else ""
    if move.there and move.there != move.here:
        return f"Which way leads{start} to the {move.there}?"
    return f"Which ways did you go{start}?"
