# The other contestants on four games, with the default model. Needs `make extras`.
# It shows that each works with a real model, and is too small to rank them.
model: {name: "local:HuggingFaceTB/SmolLM2-1.7B-Instruct", context: 12288}
agents:
  - summary
  - memento
  - {name: mem0, label: mem0_raw, infer: false}
  - {name: agentscope, label: scope_static, mode: static_control, infer: false}
  - {name: agentscope, label: scope_agent, mode: agent_control, infer: false}
  - {name: agentscope, label: scope_both, infer: false}
  - memorizz
  - mem0
games:
  - {suite: recall, count: 4, distance: 2}
seed: 1226
