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
primary:
- agent: retrieval
  other: baseline
  games: {}
  ability: null
  measure: done
  memory_tokens: null
  other_memory_tokens: null
- agent: langmem
  other: baseline
  games: {}
  ability: null
  measure: done
  memory_tokens: null
  other_memory_tokens: null
- agent: retrieval
  other: langmem
  games: {}
  ability: null
  measure: done
  memory_tokens: null
  other_memory_tokens: null
commands: listed
max_steps: 50
choice_steps: 3
on_loss: end
reader: model
window: 1
memory_tokens: 512
memory_scope: null
repeats: 1
seed: 4107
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
  cutoff: null
  queries: one
- name: langmem
  label: langmem
  control: agent
  stores:
  - episodic
  - semantic
  top_k: null
  cutoff: null
  max_turns: 4
- name: langmem
  label: langmem_episodic
  control: agent
  stores:
  - episodic
  top_k: null
  cutoff: null
  max_turns: 4
- name: ../../benchmarks/plain_search.py:BM25
  label: bm25
- name: linked
  label: linked
- name: oracle_memory
  label: oracle_memory
- name: mem0
  label: mem0_verbatim
  infer: false
  top_k: null
- name: mem0
  label: mem0
  infer: true
  top_k: null
games:
- suite: errands
  count: 20
  agents:
  - baseline
  - retrieval
  - langmem
  tokens: 8000
- suite: errands
  count: 12
  agents:
  - langmem_episodic
  - bm25
  - linked
  - oracle_memory
  - mem0_verbatim
  tokens: 8000
- suite: house
  count: 5
  agents:
  - baseline
  - mem0_verbatim
  - mem0
  version: 2
  tokens: 4000
recorded:
  versions:
    python: 3.11.7
    twagents: 0.1.0
    textworld: 1.8.0
    jericho: 3.3.1
    openai: 3.76.1
    xllamacpp: 2026.10.11549
  planned:
    baseline: 25
    retrieval: 20
    langmem: 20
    langmem_episodic: 12
    bm25: 12
    linked: 12
    oracle_memory: 12
    mem0_verbatim: 17
    mem0: 5
  skipped: []
  servers:
  - llama-server b1-f5e6915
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
    langmem_episodic:
      contestant: langmem
      role: memory
      version: 4
      options:
        control: agent
        stores:
        - episodic
        top_k: null
        cutoff: null
        max_turns: 4
      versions:
        langmem: 0.0.30
        langgraph: 1.3.6
        trustcall: 0.0.39
        fastembed: 0.10.0
      budget_version: 2
    bm25:
      contestant: plain_search.py:BM25
      role: memory
      version: 1
      options: {}
      versions:
        import numpy: 8535844571f7
      budget_version: 2
      source:
        plain_search.py: 03fcc55b6d32
    linked:
      contestant: linked
      role: memory
      version: 3
      options: {}
      versions:
        fastembed: 0.10.0
        bm25s: 0.3.17
        py-rust-stemmers: 0.1.8
      budget_version: 2
    oracle_memory:
      contestant: oracle_memory
      role: ceiling
      version: 1
      options: {}
      versions: {}
      budget_version: 2
    mem0_verbatim:
      contestant: mem0
      role: memory
      version: 4
      options:
        infer: false
        top_k: null
      versions:
        mem0ai: 2.2.1
        qdrant-client: 1.21.0
        fastembed: 0.10.0
        en_core_web_sm: null
      budget_version: 2
    mem0:
      contestant: mem0
      role: memory
      version: 4
      options:
        infer: true
        top_k: null
      versions:
        mem0ai: 2.2.1
        qdrant-client: 1.21.0
        fastembed: 0.10.0
        en_core_web_sm: null
      budget_version: 2
