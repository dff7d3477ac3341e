# Free play under the settings of BALROG. Its figure is the report's score; its agent is baseline.
# Ours differs in its games, which twagents generates, in objectives that give no route, and in one
# prompt for all suites. So compare agents within a run, and not with the published table.
model: openai:gpt-6-luna
budget: {dollars: 10}
agents: [baseline, retrieval]
games:
  - {suite: cooking, count: 10, recipe: 5, take: 5, rooms: 12, open: true, cook: true, cut: true}
  - {suite: treasure_hunter, count: 10, level: 30}
  - {suite: coin_collector, count: 10, level: 220}
commands: templates
max_steps: 80
window: 16
