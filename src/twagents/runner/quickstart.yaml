# Which memory finds a fact that has left the window? Needs no key.
agents: [baseline, retrieval, langmem]
games:
  - {suite: recall, count: 8, distance: 2}
