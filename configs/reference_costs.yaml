# What the memories that need a model cost, on the study's first quest.
model: {name: "local:HuggingFaceTB/SmolLM3-3B", context: 12288}
agents: [summary, memento]
games:
  - {suite: cooking, mode: guided, recipe: 3, take: 3, cook: true, cut: true, count: 1}
memory_tokens: 256
seed: 2918
