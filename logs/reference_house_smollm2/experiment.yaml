format: 2
model:
  name: local:HuggingFaceTB/SmolLM2-1.7B-Instruct
  base_url: null
  temperature: 0.0
  max_tokens: null
  context: 8192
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
memory_tokens:
- 128
- 512
memory_scope: null
repeats: 1
seed: 0
concurrency: null
budget: null
stall_seconds: 600.0
agents:
- name: baseline
  label: baseline
- name: retrieval
  label: retrieval
  top_k: null
  ranking: dense
  recency: 0.0
  cutoff: 0.0
  queries: one
- name: linked
  label: linked
- name: oracle_memory
  label: oracle_memory
games:
- suite: house
  count: 10
  tier: small
  per_ability: 1
recorded:
  versions:
    python: 3.11.7
    twagents: 0.1.0
    textworld: 1.8.0
    jericho: 3.3.1
    openai: 3.76.1
    xllamacpp: 2026.10.11549
  planned:
    baseline: 10
    retrieval: 10
    linked: 10
    oracle_memory: 10
  skipped: []
  began_with_format: 2
  revisions:
    HuggingFaceTB/SmolLM2-1.7B-Instruct: 31b70e2e869a7173562077fd711b654946d38674
    Xenova/all-MiniLM-L6-v2: 751bff37182d3f1213fa05d7196b954e230abad9
  agents:
    baseline:
      contestant: baseline
      role: baseline
      version: 1
      options: {}
      versions: {}
    retrieval:
      contestant: retrieval
      role: memory
      version: 1
      options:
        top_k: null
        ranking: dense
        recency: 0.0
        cutoff: 0.0
        queries: one
      versions:
        chromadb: 1.5.9
        fastembed: 0.10.0
        bm25s: 0.3.17
    linked:
      contestant: linked
      role: memory
      version: 1
      options: {}
      versions:
        fastembed: 0.10.0
        bm25s: 0.3.17
        py-rust-stemmers: 0.1.8
    oracle_memory:
      contestant: oracle_memory
      role: ceiling
      version: 1
      options: {}
      versions: {}
