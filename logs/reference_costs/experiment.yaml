format: 2
model:
  name: local:HuggingFaceTB/SmolLM3-3B
  base_url: null
  temperature: 0.0
  max_tokens: null
  context: 12288
  reasoning: null
  reasoning_effort: null
  timeout: null
  retries: 6
  prices:
    input: 0.0
    output: 0.0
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
memory_tokens: 256
memory_scope: null
repeats: 1
seed: 2918
concurrency: null
budget: null
stall_seconds: 600.0
agents:
- name: summary
  label: summary
  every: 1
- name: memento
  label: memento
  read_first: true
  top_k: 5
  max_turns: 4
  tools:
  - name: adviser
    help: Answers one question. It knows only what you tell it.
    command: []
    prompt: You advise the player of a text game. Answer in one or two sentences.
    timeout: 10
games:
- suite: cooking
  count: 1
  mode: guided
  recipe: 3
  take: 3
  cook: true
  cut: true
recorded:
  versions:
    python: 3.11.7
    twagents: 0.1.0
    textworld: 1.8.0
    jericho: 3.3.1
    openai: 3.76.1
    xllamacpp: 2026.10.11549
  planned:
    summary: 1
    memento: 1
  skipped: []
  began_with_format: 2
  revisions:
    HuggingFaceTB/SmolLM3-3B: fcdab600285a1a9288ed2b08a38e2499bb9cca79
    Xenova/all-MiniLM-L6-v2: 751bff37182d3f1213fa05d7196b954e230abad9
    HuggingFaceTB/SmolLM2-1.7B-Instruct: 31b70e2e869a7173562077fd711b654946d38674
  agents:
    summary:
      contestant: summary
      role: memory
      version: 1
      options:
        every: 1
      versions: {}
    memento:
      contestant: memento
      role: memory
      version: 1
      options:
        read_first: true
        top_k: 5
        max_turns: 4
        tools:
        - name: adviser
          help: Answers one question. It knows only what you tell it.
          command: []
          prompt: You advise the player of a text game. Answer in one or two sentences.
          timeout: 10
      versions:
        bm25s: 0.3.17
