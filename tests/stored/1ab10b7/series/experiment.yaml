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
max_steps: 50
choice_steps: 3
on_loss: end
reader: model
window: 1
memory_tokens: 512
memory_scope: series
repeats: 1
seed: 0
concurrency: null
budget: null
stall_seconds: 600.0
agents:
- name: baseline
  label: baseline
- name: ../notes.py:Notes
  label: Notes
  keep: 8
games:
- suite: recall
  count: 2
  distance: 4
recorded:
  versions:
    python: 3.11.7
    twagents: 0.1.0
    textworld: 1.8.0
    jericho: 3.3.1
    openai: 3.76.1
    xllamacpp: 2026.10.11549
  planned:
    baseline: 2
    Notes: 2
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
    Notes:
      contestant: notes.py:Notes
      role: memory
      version: 1
      options:
        keep: 8
      versions: {}
      source:
        notes.py: bda5a99f8edd
