# Does memory help a hosted model to finish a quest? It plays freely; see the cost first, with --dry-run.
model: openai:gpt-6-luna
budget: {dollars: 20}
agents:
  - baseline
  - retrieval
  - langmem
  - {name: langmem, label: langmem_episodic, stores: [episodic]}
  - {name: langmem, label: langmem_semantic, stores: [semantic]}
  - full_history
  - linked
games:
  - {suite: cooking, count: 30, recipe: 3, take: 3, rooms: 6, open: true, cook: true, cut: true}
max_steps: 100
