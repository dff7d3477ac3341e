"""Runs with no model, against a bare loop that feeds the same memories the same steps.

    python benchmarks/reading.py [probes] [start] [house] [warm]

`warm` compares a second `bench` with the first, which had no cached vectors.
Exits with 1 if a target is missed.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml
from measured import store

from twagents import Situation
from twagents.agents.controls import OracleMemory
from twagents.memory import EpisodicMemory
from twagents.memory.history import Recent
from twagents.runner.playing.worker import skip_slow_imports
from twagents.suites import SUITES, Secrets, plan_worlds

AGENTS = ["baseline", "recent", "retrieval", "oracle_memory"]
BUDGETS = [128, 512, 2048]
GAMES = {
    "probes": [{"suite": it, "count": 300} for it in ("recall", "interference", "update")],
    "start": [{"suite": "recall", "count": 24}],
    "house": [{"suite": "house", "count": 16, "tier": "small"}],
}
EMBEDDING = {
    "cosine": f"{Path(__file__).with_name('plain_search.py')}:Cosine",
    "retrieval": "retrieval",
}
MOST_RATIO = {"probes": 1.5, "house": 1.0, "warm": 0.25}


def bare_loop(games: list[dict]) -> None:
    """One process. It counts no tokens, scores nothing and writes nothing."""
    skip_slow_imports()
    for entry in games:
        options = {name: it for name, it in entry.items() if name not in ("suite", "count")}
        for (spec,) in plan_worlds(entry["suite"], options, entry["count"], 0, Path()):
            history = SUITES[spec.suite].history(spec)
            retrieval = EpisodicMemory()
            oracle = OracleMemory(Secrets(evidence=history.evidence), lambda: None)
            for memory in (Recent(), retrieval, oracle):
                for step in history.steps:
                    memory.remember(step)
                    for question in (it for it in history.questions if it.after == step.number):
                        for tokens in BUDGETS:
                            goal, asked = history.goal or question.text, not history.goal
                            memory.recall(
                                Situation(goal, question.text, (), (step,), (), tokens, "", asked)
                            )
            retrieval.close()


def seconds(*arguments: object, env: dict[str, str] | None = None) -> float:
    started = time.monotonic()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True, env=env)
    return time.monotonic() - started


def measure_warm() -> bool:
    ratios = []
    for name, agent in EMBEDDING.items():
        with tempfile.TemporaryDirectory() as folder, without_vectors() as env:
            runs = [Path(folder, "cold"), Path(folder, "warm")]
            command = ["-m", "twagents", "bench", agent, "--out"]
            cold, warm = (seconds(*command, run, env=env) for run in runs)
            if len({(run / "questions.csv").read_bytes() for run in runs}) > 1:
                sys.exit(f"{name}: the cache of vectors changed a verdict.")
        ratios.append(warm / cold)
        store(f"warm {name}", ratio=warm / cold)
        print(f"{name}: cold {cold:.1f} s, warm {warm:.1f} s, ratio {warm / cold:.2f}", flush=True)
    return max(ratios) <= MOST_RATIO["warm"]


def measure(name: str) -> bool:
    if name == "warm":
        return measure_warm()
    settings = {"model": "none", "agents": AGENTS, "memory_tokens": BUDGETS, "games": GAMES[name]}
    with tempfile.TemporaryDirectory() as folder, without_vectors() as env:
        file, out = Path(folder, "benchmark.yaml"), Path(folder, "run")
        file.write_text(yaml.safe_dump(settings), encoding="utf-8")
        command = ["bench", *AGENTS] if name == "house" else ["run", file]
        ours = seconds("-m", "twagents", *command, "--out", out, env=env)
    bare = seconds(__file__, "--bare", name)
    target = f" (target: at most {MOST_RATIO[name]})" if name in MOST_RATIO else ""
    print(f"{name}: bare loop {bare:.1f} s, twagents {ours:.1f} s, ratio {ours / bare:.2f}{target}")
    store(name, ratio=ours / bare)
    return name not in MOST_RATIO or ours / bare <= MOST_RATIO[name]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", default=[*GAMES, "warm"])
    parser.add_argument("--bare", choices=GAMES, help="only run the bare loop")
    given = parser.parse_args()
    if given.bare:
        bare_loop(GAMES[given.bare])
    else:
        # Here, or the bare loop would pay for these imports.
        from measuring import compile_imports, without_vectors

        compile_imports()
        sys.exit(sum(not measure(name) for name in given.measures) > 0)
