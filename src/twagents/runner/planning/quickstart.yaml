# Which memory gets the errands done? Needs no key.
# Each agent lives one short life in a house, and is sent to put things back where they came from.
# The other kinds of errand join two or three facts, which is too much for the default model.
agents: [baseline, retrieval, langmem]
games:
  - {suite: errands, kind: put_back, tokens: 2200}
# More text would slow so small a model, and mislead it.
memory_tokens: 128
# Shown a list of choices, it takes one whatever it remembers.
commands: hidden
