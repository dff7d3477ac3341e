# The three architectures on the first probe, with the default model. docs/agents.md has the result.
agents: [baseline, retrieval, langmem]
games:
  - {suite: recall, count: 24, distance: 4}
seed: 1226
