# The reference study. docs/study.md has its plan and its results, and logs/reference its run.
# mem0, agentscope and memorizz need `make extras`.
agents:
  - baseline
  - {name: retrieval, top_k: 5, cutoff: 0.5, queries: apart}
  - langmem
  - recent
  - shuffled
  - oracle_memory
  - {name: full_history, history_tokens: 512}
  - {name: langmem, label: langmem_episodic, stores: [episodic]}
  - {name: langmem, label: langmem_semantic, stores: [semantic]}
  - {name: retrieval, label: retrieval_no_cutoff, top_k: 5, cutoff: 0, queries: apart}
  - summary
  - memento
  - {name: mem0, infer: false}
  - {name: agentscope, label: agentscope_static, mode: static_control, infer: false}
  - {name: agentscope, label: agentscope_agent, mode: agent_control, infer: false}
  - memorizz
games:
  # The main table, and the only games of the primary comparisons.
  - suite: recall
    count: 32
    agents: &main [baseline, retrieval, langmem, recent, shuffled, oracle_memory]
  - {suite: interference, count: 32, agents: *main}
  - {suite: update, count: 32, agents: *main}
  # What each of LangMem's stores adds, on the same recall games.
  - {suite: recall, count: 32, agents: [langmem_episodic, langmem_semantic, full_history]}
  # Distance, for agents that make no call while they watch.
  - suite: recall
    count: 24
    distance: [16, 128, 1000]
    agents: [baseline, retrieval, langmem_episodic, recent, shuffled, full_history, oracle_memory]
  # The other contestants, on the first of the main table's recall games.
  - suite: recall
    count: 16
    agents:
      [retrieval_no_cutoff, summary, memento, mem0, agentscope_static, agentscope_agent, memorizz]
  # Which of the other probes this model can do at all.
  - {suite: chain, count: 24, agents: [oracle_memory]}
  - {suite: order, count: 24, agents: [oracle_memory]}
  - {suite: route, count: 24, agents: [oracle_memory]}
  - {suite: affordance, count: 24, agents: [oracle_memory]}
  - {suite: revisit, count: 24, agents: [oracle_memory]}
primary:
  - {agent: retrieval, other: shuffled, games: {distance: 4}}
  - {agent: langmem, other: baseline, games: {distance: 4}}
  - {agent: retrieval, other: langmem, games: {distance: 4}}
memory_tokens: 64
seed: 1300
