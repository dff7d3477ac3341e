# Which memory helps to finish a quest? Needs no key.
# A script cooks a meal, and each agent decides wherever that takes memory.
agents: [baseline, retrieval, langmem]
games:
  - {suite: cooking, mode: guided, count: 1, rooms: 4, cook: true}
# More text would slow so small a model, and mislead it.
memory_tokens: 256
