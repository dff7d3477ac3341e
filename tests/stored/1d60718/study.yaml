# `run/` is what release 1d60718 stored for this file, against a scripted server.
model: {name: "openai:scripted", base_url: "http://127.0.0.1:9/v1"}
agents: [retrieval, {name: "notes.py:Notes", keep: 8}, "notes.py:Named"]
games:
  - {suite: recall, count: 2, distance: 4}
memory_scope: series
