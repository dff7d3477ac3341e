# The other contestants that fit the default model. Needs `make extras`.
# Four games show that each works with a real model, and are too few to rank them.
agents:
  - summary
  - memento
  - {name: mem0, label: mem0_raw, infer: false}
  - {name: agentscope, label: scope_static, mode: static_control, infer: false}
  - {name: agentscope, label: scope_agent, mode: agent_control, infer: false}
  - {name: agentscope, label: scope_both, infer: false}
  - memorizz
games:
  - {suite: recall, count: 4, distance: 2}
seed: 1227
