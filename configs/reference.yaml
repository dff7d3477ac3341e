# The study. docs/study.md has its plan and its results. Needs the mem0 extra.
# The context is for the prompt of mem0's extraction.
model: {name: "local:HuggingFaceTB/SmolLM3-3B", context: 16384}
agents:
  - baseline
  - retrieval
  - langmem
  - {name: langmem, label: langmem_episodic, stores: [episodic]}
  - {name: "../benchmarks/plain_search.py:BM25", label: bm25}
  - linked
  - oracle_memory
  - {name: mem0, label: mem0_verbatim, infer: false}
  - mem0
games:
  - {suite: errands, tokens: 8000, count: 20, agents: [baseline, retrieval, langmem]}
  # The first of the same lives, which the rule player plays too.
  - suite: errands
    tokens: 8000
    count: 12
    agents: [langmem_episodic, bm25, linked, oracle_memory, mem0_verbatim]
  # Whether extraction pays.
  - {suite: house, version: 2, tokens: 4000, count: 5, agents: [baseline, mem0_verbatim, mem0]}
primary:
  - {agent: retrieval, other: baseline, measure: done}
  - {agent: langmem, other: baseline, measure: done}
  - {agent: retrieval, other: langmem, measure: done}
memory_tokens: 512
seed: 4107
