format: 2
model:
  name: none
  base_url: null
  temperature: 0.0
  max_tokens: null
  context: null
  reasoning: null
  reasoning_effort: null
  timeout: null
  retries: 6
  prices: null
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
reader: exact
window: 1
memory_tokens:
- 128
- 512
- 2048
memory_scope: null
repeats: 1
seed: 0
concurrency: null
budget: null
stall_seconds: 600.0
agents:
- name: recent
  label: recent
games:
- suite: house
  count: 16
  tier: small
recorded:
  versions:
    python: 3.11.7
    twagents: 0.1.0
    textworld: 1.8.0
    jericho: 3.3.1
    openai: 3.76.1
    xllamacpp: 2026.10.11549
  planned:
    recent: 16
  skipped: []
  began_with_format: 2
  revisions:
    Xenova/all-MiniLM-L6-v2: 751bff37182d3f1213fa05d7196b954e230abad9
    HuggingFaceTB/SmolLM2-1.7B-Instruct: 31b70e2e869a7173562077fd711b654946d38674
  agents:
    recent:
      contestant: recent
      role: control
      version: 1
      options: {}
      versions: {}
