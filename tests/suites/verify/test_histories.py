"""`verify` on a user's own history."""

import json

from twagents.suites import plan_worlds
from twagents.suites.verify import verify_worlds


def verify(folder, answers, filler=1):
    lines = []
    for number, answer in enumerate(answers):
        lines += [
            {"id": f"s{number}", "text": f"Parcel {number} went {answer}."},
            *[{"text": "It may go up or on. It may go on or up."}] * filler,
            {
                "question": f"Where did parcel {number} go?",
                "evidence": [f"s{number}"],
                "choices": ["up", "on"],
                "answer": answer,
            },
        ]
    (folder / "log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    worlds = plan_worlds("histories", {"path": "log.jsonl"}, None, 0, folder)
    return verify_worlds(worlds, window=1, memory_tokens=99, count_tokens=len, progress=False)


def test_a_sound_history_passes(tmp_path):
    assert verify(tmp_path, ["up", "on"] * 4) == []


def test_evidence_in_the_window_is_a_warning(tmp_path):
    [finding] = verify(tmp_path, ["up", "on"], filler=0)
    assert finding.level == "warning"
    assert "a window of 1 holds the evidence" in finding.message


def test_a_favoured_position_is_a_warning(tmp_path):
    findings = verify(tmp_path, ["on"] * 30)
    message = "all questions: choice 2 is right in 100% of 30, where chance is 50%"
    assert ("warning", message) in [(it.level, it.message) for it in findings]
