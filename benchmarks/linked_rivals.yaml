# `linked` against every other memory that needs no model.
# For the fresh histories, replace `tier: small` by `tokens: 32000`.
model: none
seed: 2716
memory_tokens: [512, 2048]
agents:
  - linked
  - recent
  - retrieval
  - {name: langmem, stores: [episodic]}
  - {name: mem0, infer: false}
  - {name: agentscope, mode: static_control, infer: false}
  - memorizz
  - {name: graphiti, infer: false}
  - mempalace
games:
  - {suite: house, tier: small, count: 16}
primary:
  - &pair {agent: linked, memory_tokens: 512, other: recent, other_memory_tokens: 2048}
  - {<<: *pair, other: retrieval}
  - {<<: *pair, other: langmem}
  - {<<: *pair, other: mem0}
  - {<<: *pair, other: agentscope}
  - {<<: *pair, other: memorizz}
  - {<<: *pair, other: graphiti}
  - {<<: *pair, other: mempalace}
