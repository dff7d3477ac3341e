# The study's test of whether *recalled* predicts *correct*. docs/study.md has the plan.
# It is played twice: as it stands, and with `--model local:HuggingFaceTB/SmolLM2-1.7B-Instruct`.
model: local:HuggingFaceTB/SmolLM3-3B
agents: [baseline, retrieval, linked, oracle_memory]
games:
  - {suite: house, tier: small, count: 10, per_ability: 1}
memory_tokens: [128, 512]
