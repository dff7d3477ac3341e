"""Measures a judge on the answers of dial481/locomo-audit, which were not used to tune its prompt.

    python benchmarks/judge_audit.py AUDIT_FOLDER JUDGE [--out logs/judge_audit]

The judge's replies are saved in `--out`, so it goes on after a stop.
"""

import argparse
import json
import random
from contextlib import closing
from pathlib import Path
from typing import Any

from rich.console import Console

from twagents.judge.grades import Case, Kind
from twagents.models.settings import ModelSettings, with_known_facts
from twagents.reader.answers import matches
from twagents.runner.judging import Judge
from twagents.runner.planning.experiment import Budget
from twagents.runner.storage.replies import ReplyFile
from twagents.trace.evidence import Question

EACH = 100
CONVERSATIONS = range(2, 10)
"""The prompt was tuned on the first two."""
VAGUE = "ap-baseline/v2/ap_eval_results_scored.json"
REAL = "fc-baseline/results/gpt-4.1-mini-memos/eval_results.json"
_NOT_RIGHT = {
    2: (38, 46, 126, 138),
    3: (28, 39, 42, 47, 48, 140, 197),
    4: (109, 122),
    5: (54, 84),
    6: (38, 64, 94),
    7: (8, 13, 24, 83, 180),
    8: (17, 49, 77),
    9: (58, 157),
}
"""By conversation: answers that the usual judge accepted, and that are wrong or incomplete.

They are model-labelled, among the first 128 that are drawn, before our judge saw any.
"""
NOT_RIGHT = {f"locomo_{chat}_qa{number}" for chat, own in _NOT_RIGHT.items() for number in own}


def drawn(audit: Path, file: str) -> list[dict[str, Any]]:
    """The answers in a fixed random order, without questions whose accepted answer is faulty."""
    errors = json.loads((audit / "errors.json").read_bytes())
    faulty = {error["question_id"] for error in errors if error["error_type"] != "WRONG_CITATION"}
    results = json.loads((audit / file).read_bytes())["detailed_results"]
    rows = [row for number in CONVERSATIONS for row in results[f"locomo_exp_user_{number}"]]
    rows = [row for row in rows if row["question_id"] not in faulty and _needs_a_judge(row)]
    return random.Random(0).sample(rows, len(rows))


def _question(row: dict[str, Any]) -> Question:
    answer = str(row["golden_answer"])
    return Question(id="", ability="", after=0, text=row["question"], answer=answer)


def _needs_a_judge(row: dict[str, Any]) -> bool:
    return matches(row["generated_answer"], _question(row)) is None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("audit", type=Path)
    parser.add_argument("judge")
    parser.add_argument("--out", type=Path, default=Path("logs/judge_audit"))
    given = parser.parse_args()

    vague = drawn(given.audit, VAGUE)[:EACH]
    accepted = (row for row in drawn(given.audit, REAL) if all(row["llm_judgments"].values()))
    right = [row for row in accepted if row["question_id"] not in NOT_RIGHT][:EACH]
    kinds: dict[Kind, list[dict[str, Any]]] = {"vague": vague, "right": right}
    cases = [
        (Case.of(_question(row), row["generated_answer"]), kind)
        for kind, rows in kinds.items()
        for row in rows
    ]
    given.out.mkdir(parents=True, exist_ok=True)
    with closing(ReplyFile(given.out / "responses.sqlite")) as replies:
        judge = Judge(with_known_facts(ModelSettings(name=given.judge)), replies, Budget())
        judge.grade_from_saved_replies(cases)
        judge.grade(cases, None, Console(stderr=True))
    if judge.left_of(cases):
        raise SystemExit(f"Stopped: {judge.stop}")
    grades = judge.grades(cases)
    (given.out / "grades.json").write_text(grades.model_dump_json(indent=1), encoding="utf-8")
    usual = sum(sum(row["llm_judgments"].values()) >= 2 for row in vague)
    print("Vague answers accepted: {} of {}".format(*grades.wrong_accepted))
    print(f"The same, by the audit's copy of the usual judge: {usual} of {len(vague)}")
    print("Right answers rejected: {} of {}".format(*grades.right_rejected))


if __name__ == "__main__":
    main()
