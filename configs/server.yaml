# A model on a server of your own. vLLM needs --enable-auto-tool-choice and a --tool-call-parser.
# For Ollama, install the ollama extra and use `model: ollama:qwen2.5:7b` in place of this section.
model:
  name: openai:Qwen/Qwen2.5-7B-Instruct
  base_url: http://127.0.0.1:8000/v1
  context: 32768
agents: [baseline, retrieval, langmem, recent, oracle_memory]
games:
  - {suite: recall, count: 24, distance: [4, 32]}
  - {suite: interference, count: 24, facts: 16}
  - {suite: update, count: 24}
memory_tokens: 128
