"""Stores what `make entry` should cost for the libraries that the dry run can't estimate.

Their calls depend on what the model writes. So each reads a short life beside a scripted model,
which writes one fact for each line that names two things, pieces of furniture or rooms.
It needs the graphiti extra, and the two environments of docs/libraries.md.
"""

import json
import math
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any

import entry_costs
from linked_scoring import TUNING_SEED

import twagents
from twagents.benchmark import ERRANDS_1, HOUSE_2
from twagents.gametext.names import ROOMS
from twagents.runner.estimate.shapes import usual_tokens
from twagents.runner.estimate.usage import Usage, with_thinking
from twagents.suites.life.houses import names

ROOT = Path(__file__).parents[1]
AGENTS = {"graphiti": {"name": "graphiti"}} | {
    library.lower(): {
        "name": f"{ROOT}/examples/{library.lower()}_memory.py:Extracting{library}",
        "python": f"{ROOT}/.venv-{library.lower()}/bin/python",
    }
    for library in ("LlamaIndex", "Hindsight")
}
TOKENS, TIER_TOKENS = 8_000, math.prod(ERRANDS_1.tiers["small"])
GAMES = {ERRANDS_1.title: {"suite": "errands"}, HOUSE_2.title: {"suite": "house", "version": 2}}
READINGS = {ERRANDS_1.title: len(ERRANDS_1.budgets), HOUSE_2.title: 1}
"""How often a memory reads a life. With errands, each budget is an episode."""
_NAME = re.compile(
    rf"\b(?:\w+ (?:{'|'.join([*names.THINGS, *names.FURNITURE])})|{'|'.join(ROOMS)})\b"
)
_CONDENSED_FACTS = 40


def facts_in(text: str) -> dict[str, list[str]]:
    """Each fact, with the names in it."""
    found = {line: list(dict.fromkeys(_NAME.findall(line))) for line in text.splitlines()}
    return {line: named for line, named in found.items() if len(named) > 1}


def graphiti(schema: str, prompt: str) -> dict[str, Any]:
    def part(name: str) -> str:
        return re.search(rf"<({name})>\n(.*?)\n</\1>", prompt, re.S)[2]

    if schema == "EdgeDuplicate":
        return {"duplicate_facts": [], "contradicted_facts": []}
    if schema == "SummarizedEntities":
        return {"summaries": []}
    if schema == "NodeResolutions":
        own = enumerate(re.findall(r'"name": "(.*?)"', part("ENTITIES")))
        rows = [{"id": index, "name": name, "duplicate_candidate_id": -1} for index, name in own]
        return {"entity_resolutions": rows}
    facts = facts_in(part("TEXT|CURRENT.MESSAGE"))
    if schema == "ExtractedEntities":
        own = dict.fromkeys(name for named in facts.values() for name in named)
        return {"extracted_entities": [{"name": name, "entity_type_id": 0} for name in own]}
    time = re.search(r"\d{4}-[\d-]+.[\d:]+", part("REFERENCE_TIME"))[0]
    return {
        "edges": [
            {"source_entity_name": named[0], "target_entity_name": named[-1], "fact": fact}
            | {"relation_type": "IS_IN", "valid_at": f"{time}Z"}
            for fact, named in facts.items()
        ]
    }


def llamaindex(prompt: str) -> str:
    session, _, instructions = prompt.partition("You are a precise fact ")
    facts = list(facts_in(session))
    if instructions.startswith("condensing"):
        known = instructions.partition("</existing_facts>")[0]
        facts = re.findall(r"<fact>(.*?)</fact>", known)[-_CONDENSED_FACTS:]
    return "".join(f"<fact>{fact}</fact>\n" for fact in facts)


def hindsight(prompt: str) -> dict[str, Any]:
    if new := re.findall(r"^\s*\[(F\d+)\] (.+?)(?: \(\w+=.*)?$", prompt, re.M):
        same = {"about": "the house", "kind": "lasting", "existing": [], "adds": "yes"}
        return {"facts": [{"fact_id": key, "new": [text], **same} for key, text in new]}
    same = dict.fromkeys(("when", "where", "who", "why"), "N/A") | {"fact_type": "world"}
    facts = facts_in(prompt).items()
    return {"facts": [{"what": fact, "entities": named, **same} for fact, named in facts]}


def reply_to(library: str, body: dict[str, Any]) -> str:
    texts = [message["content"] for message in body["messages"]]
    if texts[-1].startswith("Confirm that you are ready"):
        return '{"ready": true}'
    if library == "llamaindex":
        return llamaindex("\n".join(texts))
    if library == "hindsight":
        return json.dumps(hindsight(texts[-1]))
    return json.dumps(graphiti(body["response_format"]["json_schema"]["name"], texts[-1]))


@contextmanager
def serving(reply: Callable[[dict[str, Any]], str]) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            content = reply(body)
            prompt = "".join(message["content"] for message in body["messages"])
            prompt += json.dumps(body.get("response_format", ""))
            usage = {"prompt_tokens": prompt, "completion_tokens": content}
            answer = {
                "choices": [{"message": {"content": content}, "finish_reason": "stop"}],
                "usage": {name: round(usual_tokens(text)) for name, text in usage.items()},
            }
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def remembering(library: str, benchmark: str) -> Usage:
    """For the whole benchmark. The exact reader asks the model nothing."""
    with serving(lambda body: reply_to(library, body)) as url, TemporaryDirectory() as folder:
        experiment = {
            "model": {"name": "openai:scripted", "base_url": url, "context": 128_000},
            "reader": "exact",
            "agents": [AGENTS[library]],
            "games": [GAMES[benchmark] | {"tokens": TOKENS, "count": 1}],
            "seed": TUNING_SEED,
        }
        results = twagents.run(experiment, out=Path(folder, "run"))
        [episode] = results.runs.played.itertuples()
    print(f"{library} on {benchmark}: {episode.model_calls} calls, {episode.store_items} items")
    if episode.status != "finished" or not episode.store_items:
        raise SystemExit(f"{library} did not read its life.")
    usage = Usage(episode.model_calls, episode.input_tokens, episode.output_tokens)
    usage = with_thinking(usage, entry_costs.MODEL)
    return usage.times(READINGS[benchmark] * TIER_TOKENS / TOKENS)


def main() -> None:
    # A memory's questions are asked by the shared agent, as those of `retrieval` are.
    asking = {
        each.title: entry_costs.expected(each, ["retrieval"]) for each in (ERRANDS_1, HOUSE_2)
    }
    for library in sys.argv[1:] or AGENTS:
        usage = {name: asking[name]["retrieval"] + remembering(library, name) for name in GAMES}
        entry_costs.store(library, usage)


if __name__ == "__main__":
    main()
