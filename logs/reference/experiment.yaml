format: 2
model:
  name: local:HuggingFaceTB/SmolLM3-3B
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
primary:
- agent: retrieval
  other: baseline
  games: {}
  ability: null
  measure: correct
  memory_tokens: null
  other_memory_tokens: null
- agent: langmem
  other: baseline
  games: {}
  ability: null
  measure: correct
  memory_tokens: null
  other_memory_tokens: null
- agent: retrieval
  other: langmem
  games: {}
  ability: null
  measure: correct
  memory_tokens: null
  other_memory_tokens: null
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
- name: baseline
  label: baseline
- name: retrieval
  label: retrieval
  top_k: null
  ranking: dense
  recency: 0.0
  cutoff: 0.0
  queries: one
- name: langmem
  label: langmem
  control: agent
  stores:
  - episodic
  - semantic
  top_k: null
  cutoff: 0.0
  max_turns: 4
- name: recent
  label: recent
- name: oracle_memory
  label: oracle_memory
- name: langmem
  label: langmem_episodic
  control: agent
  stores:
  - episodic
  top_k: null
  cutoff: 0.0
  max_turns: 4
- name: langmem
  label: langmem_semantic
  control: agent
  stores:
  - semantic
  top_k: null
  cutoff: 0.0
  max_turns: 4
games:
- suite: cooking
  count: 12
  agents:
  - baseline
  - retrieval
  - langmem
  - recent
  - oracle_memory
  mode: guided
  recipe: 3
  take: 3
  cook: true
  cut: true
- suite: cooking
  count: 6
  agents:
  - langmem_episodic
  - langmem_semantic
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
    baseline: 12
    retrieval: 12
    langmem: 12
    recent: 12
    oracle_memory: 12
    langmem_episodic: 6
    langmem_semantic: 6
  skipped: []
  began_with_format: 2
  revisions:
    HuggingFaceTB/SmolLM3-3B: fcdab600285a1a9288ed2b08a38e2499bb9cca79
    Xenova/all-MiniLM-L6-v2: 751bff37182d3f1213fa05d7196b954e230abad9
    HuggingFaceTB/SmolLM2-1.7B-Instruct: 31b70e2e869a7173562077fd711b654946d38674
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
    recent:
      contestant: recent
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
    langmem_episodic:
      contestant: langmem
      role: memory
      version: 2
      options:
        control: agent
        stores:
        - episodic
        top_k: null
        cutoff: 0.0
        max_turns: 4
      versions:
        langmem: 0.0.30
        langgraph: 1.3.6
        trustcall: 0.0.39
        fastembed: 0.10.0
    langmem_semantic:
      contestant: langmem
      role: memory
      version: 2
      options:
        control: agent
        stores:
        - semantic
        top_k: null
        cutoff: 0.0
        max_turns: 4
      versions:
        langmem: 0.0.30
        langgraph: 1.3.6
        trustcall: 0.0.39
        fastembed: 0.10.0
