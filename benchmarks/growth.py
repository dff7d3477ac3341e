"""Whether a run grows in line with its history, when 40% of the steps have the same text."""

import json
import random
import tempfile
from pathlib import Path

import measured
from measuring import measure

STEPS_A_QUESTION = 100
MOST = 11


class Repeating:
    """Returns plain strings in constant time, and the common text first."""

    def __init__(self) -> None:
        self._texts: list[str] = []

    def remember(self, step) -> None:
        self._texts.append(step.as_text())

    def recall(self, situation) -> list[str]:
        return ["User: OK", "2026-03-01 User: OK", *self._texts[:-200:-1]]

    def contents(self) -> list[str]:
        return self._texts


def write_history(path: Path, steps: int) -> None:
    rng, lines = random.Random(0), []
    for number in range(1, steps + 1):
        text = "User: OK" if rng.random() < 0.4 else f"Ana: Parcel {number} goes to the depot."
        lines.append({"id": str(number), "text": text})
        if number % STEPS_A_QUESTION == 0:
            lines.append({"question": "Which parcel?", "evidence": [str(rng.randint(1, number))]})
    path.write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")


def run(steps: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_history(folder / "log.jsonl", steps)
        experiment = {
            "model": "none",
            "memory_tokens": [128, 512, 2048],
            "agents": [f"{Path(__file__).resolve()}:Repeating"],
            "games": [{"suite": "histories", "path": "log.jsonl"}],
        }
        (folder / "growth.yaml").write_text(json.dumps(experiment), encoding="utf-8")
        used = measure(["-m", "twagents", "run", folder / "growth.yaml", "--out", folder / "run"])
        trace = sum(path.stat().st_size for path in folder.glob("run/*/*.jsonl"))
    return {"trace": trace / 1e6, "time": used.seconds, "memory": used.megabytes}


def main() -> int:
    short, long = run(2_000), run(20_000)
    ratios = {name: long[name] / short[name] for name in short}
    for name, ratio in ratios.items():
        print(f"{name}: {short[name]:.1f} at 2,000 steps, {long[name]:.1f} at 20,000: {ratio:.1f}x")
    measured.store("growth", **ratios)
    return int(max(ratios.values()) > MOST)


if __name__ == "__main__":
    raise SystemExit(main())
