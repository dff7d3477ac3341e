format: 1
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
  prices: null
embedder:
  name: local:Xenova/all-MiniLM-L6-v2
  base_url: null
instructions: You are playing a text game. Reach the goal, using what you see and what you remember. Reply
  with one command and nothing else.
commands: listed
max_steps: 50
choice_steps: 3
on_loss: end
window: 1
memory_tokens: 512
memory_scope: null
repeats: 1
seed: 0
concurrency: null
budget: null
stall_seconds: 600.0
agents:
- name: ../notes.py:Unawaited
  label: Unawaited
  score: <builtin_function_or_method>
  stopwords:
  - b
  - d
  - g
  - c
  - f
  - a
  - e
  - h
  keep: 9
games:
- suite: recall
recorded:
  versions:
    python: 3.11.7
    twagents: 0.1.0
    textworld: 1.8.0
    jericho: 3.3.1
    openai: 3.76.1
    xllamacpp: 2026.10.11549
  planned:
    Unawaited: 1
  skipped: []
  agents:
    Unawaited:
      contestant: notes.py:Unawaited
      options:
        score: <builtin_function_or_method>
        stopwords:
        - b
        - d
        - g
        - c
        - f
        - a
        - e
        - h
        keep: 9
      versions: {}
      prompts: c7c086b200d9
      source: 52d99925cc59
