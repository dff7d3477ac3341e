"""Can a model answer `house` questions with the evidence, and only with it?

    python benchmarks/house_pilot.py [MODEL] [QUESTIONS_PER_ABILITY] [ABILITY ...]

The prompt is a run's, with no window, and with what `oracle_memory` recalls or with nothing.
"""

import random
import sys
from collections import Counter
from pathlib import Path

from twagents.agents.prompt import INSTRUCTIONS, Prompter
from twagents.models.connect import connect
from twagents.models.provider import Request
from twagents.models.settings import ModelSettings
from twagents.protocols import Recalled, Situation
from twagents.suites import plan_worlds
from twagents.suites.house import House
from twagents.suites.house.questions import ABILITIES

TUNING_SEED = 101


def pilot(model="local:HuggingFaceTB/SmolLM3-3B", each="6", *abilities):
    worlds = plan_worlds("house", {}, 3, TUNING_SEED, Path())
    questions = [it for [spec] in worlds for it in House().history(spec).questions]
    rng, prompter = random.Random(0), Prompter(INSTRUCTIONS, 128, None, None)
    right = Counter()
    with connect(ModelSettings.model_validate(model)) as connection:
        provider = connection.open()
        for ability in abilities or ABILITIES:
            for question in rng.sample(
                [it for it in questions if it.ability == ability], int(each)
            ):
                text, choices = question.text, question.choices
                situation = Situation(text, text, choices, is_question=True)
                for given in ((), *question.evidence[:1]):
                    recalled = [Recalled(it.text, (it.step,)) for it in given]
                    request = Request(prompter.messages(situation, recalled), commands=choices)
                    reply = provider.complete(request).content.strip()
                    right[ability, bool(given)] += reply == question.answer
                    print(
                        f"{text} {len(given)} statement(s): {reply} ({question.answer})",
                        file=sys.stderr,
                    )
            with_it = right[ability, True] if ability != "unseen" else "-"
            print(
                f"{ability}: of {each}, {right[ability, False]} without, {with_it} with", flush=True
            )


if __name__ == "__main__":
    pilot(*sys.argv[1:])
