format: 2
model:
  name: openai:scripted
  base_url: http://127.0.0.1:9/v1
  temperature: 0.0
  max_tokens: null
  context: null
  reasoning: null
  reasoning_effort: null
  timeout: null
  retries: 6
  prices:
    input: 1.0
    output: 2.0
    cached_input: null
embedder:
  name: local:Xenova/all-MiniLM-L6-v2
  base_url: null
instructions: You are playing a text game. Reach the goal, using what you see and what you remember. Reply
  with one command and nothing else.
primary: []
commands: listed
max_steps: 3
choice_steps: 3
on_loss: end
reader: model
window: 1
memory_tokens:
- 64
- 256
memory_scope: null
repeats: 1
seed: 0
concurrency: null
budget: null
stall_seconds: 600.0
agents:
- name: baseline
  label: baseline
- name: guess
  label: guess
- name: oracle_memory
  label: oracle_memory
- name: ../notes.py:Notes
  label: Notes
  keep: 8
- name: langmem
  label: langmem
  control: agent
  stores:
  - episodic
  - semantic
  top_k: null
  cutoff: 0.0
  max_turns: 4
games:
- suite: house
  count: 1
  agents:
  - baseline
  - guess
  - oracle_memory
  - Notes
  tokens: 2000
  per_ability: 1
- suite: cooking
  count: 1
  agents:
  - guess
  - Notes
  mode: guided
  recipe: 2
  take: 2
  rooms: 4
  cook: true
  cut: true
- suite: recall
  count: 2
  agents:
  - baseline
  - guess
  - Notes
  memory_scope: series
  distance: 4
- suite: histories
  agents:
  - baseline
  - Notes
  - langmem
  path: ../chat.jsonl
- suite: coin_collector
  count: 1
  agents:
  - baseline
  - Notes
recorded:
  versions:
    python: 3.11.7
    twagents: 0.1.0
    textworld: 1.8.0
    jericho: 3.3.1
    openai: 3.76.1
    xllamacpp: 2026.10.11549
  planned:
    baseline: 5
    guess: 4
    oracle_memory: 1
    Notes: 5
    Notes memory_tokens=64: 1
    Notes memory_tokens=256: 1
    langmem: 1
  skipped: []
  began_with_format: 2
  revisions:
    Xenova/all-MiniLM-L6-v2: 751bff37182d3f1213fa05d7196b954e230abad9
    HuggingFaceTB/SmolLM2-1.7B-Instruct: 31b70e2e869a7173562077fd711b654946d38674
  agents:
    baseline:
      contestant: baseline
      role: baseline
      version: 1
      options: {}
      versions: {}
    guess:
      contestant: guess
      role: control
      version: 1
      options: {}
      versions: {}
    oracle_memory:
      contestant: oracle_memory
      role: ceiling
      version: 1
      options: {}
      versions: {}
    Notes:
      contestant: notes.py:Notes
      role: memory
      version: 1
      options:
        keep: 8
      versions: {}
      source:
        notes.py: bda5a99f8edd
    Notes memory_tokens=64:
      contestant: notes.py:Notes
      role: memory
      version: 1
      options:
        keep: 8
      versions: {}
      source:
        notes.py: bda5a99f8edd
    Notes memory_tokens=256:
      contestant: notes.py:Notes
      role: memory
      version: 1
      options:
        keep: 8
      versions: {}
      source:
        notes.py: bda5a99f8edd
    langmem:
      contestant: langmem
      role: memory
      version: 2
      options:
        control: agent
        stores:
        - episodic
        - semantic
        top_k: null
        cutoff: 0.0
        max_turns: 4
      versions:
        langmem: 0.0.30
        langgraph: 1.3.6
        trustcall: 0.0.39
        fastembed: 0.10.0
