# Every probe along its dials, on a hosted model. See the bounds first, with --dry-run.
model: openai:gpt-6-luna
budget: {dollars: 10}
agents: [baseline, retrieval, langmem, recent, shuffled, full_history, oracle_memory]
games:
  - {suite: recall, count: 24, distance: [4, 16, 64]}
  - {suite: interference, count: 24, facts: [4, 16, 64]}
  - {suite: update, count: 24, changes: [3, 10]}
  - {suite: chain, count: 24, hops: [2, 4]}
  - {suite: order, count: 24, events: [5, 20]}
  - {suite: route, count: 24, rooms: [4, 20]}
  - {suite: affordance, count: 24, examples: [8, 24]}
  - {suite: revisit, count: 24, episodes: [2, 4]}
memory_tokens: 128
