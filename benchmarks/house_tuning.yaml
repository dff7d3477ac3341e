# The figures in docs/house.md. This seed is for tuning: house-1 was frozen from another.
model: none
seed: 101
memory_tokens: [128, 512, 2048]
agents:
  - baseline
  - recent
  - guess
  - oracle_memory
  - {name: "plain_search.py:BM25", label: bm25}
  - {name: "plain_search.py:Cosine", label: cosine}
games:
  - {suite: house, tokens: 32000, count: 16}
