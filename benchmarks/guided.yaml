# The figures in docs/quests.md for guided cooking, with the default model.
seed: 2716
memory_tokens: 256
agents: [baseline, oracle_memory]
games:
  - {suite: cooking, mode: guided, count: 6, recipe: 3, take: 3, cook: true, cut: true}
primary: [[oracle_memory, baseline]]
