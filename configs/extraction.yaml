# mem0 with extraction, whose prompt needs the default model stretched. Needs the mem0 extra.
model: {name: "local:HuggingFaceTB/SmolLM2-1.7B-Instruct", context: 12288}
agents: [mem0]
games:
  - {suite: recall, count: 1, distance: 2}
seed: 1227
