"""The suite that every probe is: a plot, laid out and compiled."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

from twagents.protocols import Step
from twagents.suites.naming import drawn_spec, world_seed
from twagents.suites.probes.layout import lay_out
from twagents.suites.probes.plot import Dials, Plot
from twagents.suites.probes.story import Story
from twagents.suites.suite import GameSpec, HasHistories, History, Secrets, World

_WON = "\n\nYour score has just gone up by one point.\n\n*** The End ***"
"""What the engine adds to the last step of an earlier visit."""


@dataclass(frozen=True)
class Probe(HasHistories):
    name: str
    summary: str
    options: type[Dials]
    plot: Callable[[Any, Random, int], Plot]
    """From the dials, a generator and the answer's position. No draw may depend on the answer."""
    version: int = 1
    is_probe = True

    def plan(self, options: Dials, count: int | None, seed: int, base: Path) -> list[World]:
        sample = self.plot(options, Random(0), 0)
        choices, visits = len(sample.names), len(sample.visits)
        worlds = []
        for index in range(count or 1):
            block, place = divmod(index, choices)
            order = Random(f"answers {world_seed(self.name, options, seed, block)}")
            twin = order.sample(range(choices), choices)[place]
            spec = drawn_spec(self.name, options, seed, index, "probes")
            last = replace(spec, twin=twin, part=visits)
            earlier = (
                replace(last, name=f"{spec.world}-visit{part + 1}", part=part, scored=False)
                for part in range(visits)
            )
            worlds.append((*earlier, last))
        return worlds

    def twins(self, spec: GameSpec) -> list[tuple[Story, ...]]:
        """For each twin of the game's world, the stories of its episodes. Compiles nothing."""
        dials = self.options.model_validate(spec.options)
        first = self.plot(dials, Random(spec.seed), 0)
        others = (self.plot(dials, Random(spec.seed), n) for n in range(1, len(first.names)))
        return lay_out([first, *others], dials.distance, Random(f"layout {spec.seed}"))

    def story(self, spec: GameSpec) -> Story:
        return self.twins(spec)[spec.twin][spec.part]

    def widest_window(self, spec: GameSpec) -> int:
        """The most steps, counted back from the question, in which all twins read the same."""
        twins = [[step for story in twin for step in story.steps] for twin in self.twins(spec)]
        backwards = enumerate(zip(*map(reversed, twins), strict=False))
        alike = next((count for count, texts in backwards if len(set(texts)) > 1), len(twins[0]))
        # In a chain, the later links are the same in every twin, and are evidence all the same.
        evidence = self.story(spec).evidence
        return min(alike, evidence.distance) if evidence else alike

    def history(self, spec: GameSpec) -> History:
        """The steps that the engine shows on the way to the question. Compiles nothing."""
        story = self.story(spec)
        texts, last, evidence = list(story.steps), len(story.steps) - 1, story.evidence
        if not evidence:
            texts[last] += _WON
        steps = tuple(
            Step(number, "wait" if number else None, text, watched=number < last or not evidence)
            for number, text in enumerate(texts)
        )
        questions = (evidence.as_question(self.name, story.ending, last),) if evidence else ()
        templates = tuple(sorted((f"{story.verb} {{o}}", "wait")))
        return History(steps, questions, story.goal, templates, evidence)

    def build(self, spec: GameSpec, path: Path) -> Secrets:
        # Importing TextWorld takes a second, which listing and planning need not pay.
        from twagents.suites.probes.compiler import write_game

        stories = [episodes[spec.part] for episodes in self.twins(spec)]
        write_game(stories, spec.twin, path)
        return stories[spec.twin].secrets
