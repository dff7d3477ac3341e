# Which memory finds a fact that has left the window? Needs no key.
# Weak matches mislead so small a model, so Retrieval leaves them out, as LangMem does.
agents: [baseline, {name: retrieval, cutoff: 0.5}, langmem]
games:
  - {suite: recall, count: 4, distance: 2}
  # LangMem calls the model at every step, so only the quick agents play eight more.
  - {suite: recall, count: 12, distance: 2, agents: [baseline, retrieval]}
