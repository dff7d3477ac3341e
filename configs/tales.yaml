# Free play under the settings of TALES. Its figure is best_score over max_score in episodes.csv.
# Ours differs in its games, which twagents generates, in its prompt, and in showing the history
# as one message. So compare agents within a run, and not with the published table.
model: openai:gpt-6-luna
budget: {dollars: 10}
agents: [full_history, baseline, retrieval]
games:
  - {suite: cooking, count: 2, recipe: 1, take: 1}
  - {suite: cooking, count: 2, recipe: 1, take: 1, open: true, cook: true, cut: true}
  - {suite: cooking, count: 2, recipe: 1, take: 1, rooms: 6}
  - {suite: cooking, count: 2, recipe: 3, take: 3, rooms: 9, open: true, cook: true, cut: true}
  - {suite: cooking, count: 2, recipe: 3, take: 3, rooms: 12, open: true, cook: true, cut: true, drop: true}
commands: hidden
max_steps: 100
on_loss: restart
