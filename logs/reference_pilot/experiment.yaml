format: 3
model:
  name: local:HuggingFaceTB/SmolLM3-3B
  base_url: null
  api: null
  temperature: 0.0
  max_tokens: null
  context: 16384
  reasoning: null
  reasoning_effort: null
  timeout: null
  retries: 6
  prices:
    input: 0.0
    output: 0.0
    cached_input: null
    cache_write: null
  key_variable: null
judge: null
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
memory_scope: null
repeats: 1
seed: 902
concurrency: null
budget: null
stall_seconds: 600.0
agents:
- name: langmem
  label: langmem
  control: agent
  stores:
  - episodic
  - semantic
  top_k: null
  cutoff: null
  max_turns: 4
- name: baseline
  label: baseline
- name: retrieval
  label: retrieval
  top_k: null
  ranking: dense
  recency: 0.0
  cutoff: null
  queries: one
games:
- suite: errands
  count: 8
  agents:
  - baseline
  - retrieval
  tokens: 8000
- suite: errands
  count: 2
  agents:
  - langmem
  tokens: 8000
recorded:
  versions:
    python: 3.11.7
    twagents: 0.1.0
    textworld: 1.8.0
    jericho: 3.3.1
    openai: 3.76.1
    xllamacpp: 2026.10.11549
  planned:
    langmem: 2
    baseline: 8
    retrieval: 8
  skipped: []
  servers:
  - llama-server b1-f5e6915
  revisions:
    HuggingFaceTB/SmolLM3-3B: fcdab600285a1a9288ed2b08a38e2499bb9cca79
    Xenova/all-MiniLM-L6-v2: 751bff37182d3f1213fa05d7196b954e230abad9
    HuggingFaceTB/SmolLM2-1.7B-Instruct: 31b70e2e869a7173562077fd711b654946d38674
  agents:
    langmem:
      contestant: langmem
      role: memory
      version: 4
      options:
        control: agent
        stores:
        - episodic
        - semantic
        top_k: null
        cutoff: null
        max_turns: 4
      versions:
        langmem: 0.0.30
        langgraph: 1.3.6
        trustcall: 0.0.39
        fastembed: 0.10.0
      budget_version: 2
    baseline:
      contestant: baseline
      role: baseline
      version: 1
      options: {}
      versions: {}
    retrieval:
      contestant: retrieval
      role: memory
      version: 2
      options:
        top_k: null
        ranking: dense
        recency: 0.0
        cutoff: null
        queries: one
      versions:
        chromadb: 1.5.9
        fastembed: 0.10.0
        bm25s: 0.3.17
      budget_version: 2
