# The study's quests, and its primary comparisons. docs/study.md has the plan.
model: local:HuggingFaceTB/SmolLM3-3B
agents:
  - baseline
  - retrieval
  - langmem
  - recent
  - oracle_memory
  - {name: langmem, label: langmem_episodic, stores: [episodic]}
  - {name: langmem, label: langmem_semantic, stores: [semantic]}
games:
  - &quests
    {suite: cooking, mode: guided, recipe: 3, take: 3, cook: true, cut: true, count: 12,
     agents: [baseline, retrieval, langmem, recent, oracle_memory]}
  # What each of LangMem's stores adds, on the first of the same games.
  - {<<: *quests, count: 6, agents: [langmem_episodic, langmem_semantic]}
primary:
  - {agent: retrieval, other: baseline, measure: correct}
  - {agent: langmem, other: baseline, measure: correct}
  - {agent: retrieval, other: langmem, measure: correct}
memory_tokens: 256
seed: 2918
