# What does a hosted model get done with each memory? It sends every command itself.
# See the cost first, with --dry-run.
model: openai:gpt-6-luna
budget: {dollars: 20}
agents: [baseline, retrieval, langmem, linked, oracle_memory]
games:
  - {suite: errands, tier: small, count: 8, mode: free}
memory_tokens: 512
