# What the default model scores on each probe when it is given exactly the evidence.
agents: [oracle_memory]
games:
  - {suite: recall, count: 24}
  - {suite: interference, count: 24}
  - {suite: update, count: 24}
  - {suite: chain, count: 24}
  - {suite: order, count: 24}
  - {suite: route, count: 24}
  - {suite: affordance, count: 24}
  - {suite: revisit, count: 24}
seed: 1226
