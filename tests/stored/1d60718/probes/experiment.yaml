format: 1
model:
  name: local:HuggingFaceTB/SmolLM2-1.7B-Instruct
  base_url: null
  temperature: 0.0
  max_tokens: null
  context: 8192
  reasoning: null
  reasoning_effort: null
  timeout: null
  retries: 6
  prices:
    input: 0.0
    output: 0.0
    cached_input: null
embedder:
  name: local:Xenova/all-MiniLM-L6-v2
  base_url: null
instructions: You are playing a text game. Reach the goal, using what you see and what you remember. Reply
  with one command and nothing else.
primary:
- {agent: retrieval, other: shuffled, games: {distance: 4}}
- {agent: langmem, other: baseline, games: {distance: 4}}
- {agent: retrieval, other: langmem, games: {distance: 4}}
commands: listed
max_steps: 50
choice_steps: 3
on_loss: end
window: 1
memory_tokens: 64
memory_scope: null
repeats: 1
seed: 1300
concurrency: null
budget: null
stall_seconds: 600.0
agents:
- name: baseline
  label: baseline
- name: retrieval
  label: retrieval
  top_k: 5
  ranking: dense
  recency: 0.0
  cutoff: 0.5
- name: langmem
  label: langmem
  control: agent
  stores:
  - episodic
  - semantic
  top_k: 5
  cutoff: 0.75
  max_turns: 4
- name: recent
  label: recent
- name: shuffled
  label: shuffled
- name: oracle_memory
  label: oracle_memory
- name: full_history
  label: full_history
  history_tokens: 512
- name: langmem
  label: langmem_episodic
  stores:
  - episodic
  control: agent
  top_k: 5
  cutoff: 0.75
  max_turns: 4
- name: langmem
  label: langmem_semantic
  stores:
  - semantic
  control: agent
  top_k: 5
  cutoff: 0.75
  max_turns: 4
- name: retrieval
  label: retrieval_no_cutoff
  cutoff: 0.0
  top_k: 5
  ranking: dense
  recency: 0.0
- name: summary
  label: summary
  every: 1
- name: memento
  label: memento
  read_first: true
  top_k: 5
  max_turns: 4
  tools:
  - name: adviser
    help: Answers one question. It knows only what you tell it.
    command: []
    prompt: You advise the player of a text game. Answer in one or two sentences.
    timeout: 10.0
- name: mem0
  label: mem0
  infer: false
  top_k: 5
- name: agentscope
  label: agentscope_static
  mode: static_control
  infer: false
  top_k: 5
  max_turns: 4
- name: agentscope
  label: agentscope_agent
  mode: agent_control
  infer: false
  top_k: 5
  max_turns: 4
- name: memorizz
  label: memorizz
  tools: true
  semantic_cache: false
  top_k: 5
  max_turns: 4
games:
- suite: recall
  count: 32
  agents:
  - baseline
  - retrieval
  - langmem
  - recent
  - shuffled
  - oracle_memory
- suite: interference
  count: 32
  agents:
  - baseline
  - retrieval
  - langmem
  - recent
  - shuffled
  - oracle_memory
- suite: update
  count: 32
  agents:
  - baseline
  - retrieval
  - langmem
  - recent
  - shuffled
  - oracle_memory
- suite: recall
  count: 32
  agents:
  - langmem_episodic
  - langmem_semantic
  - full_history
- suite: recall
  count: 24
  agents:
  - baseline
  - retrieval
  - langmem_episodic
  - recent
  - shuffled
  - full_history
  - oracle_memory
  distance:
  - 16
  - 128
  - 1000
- suite: recall
  count: 16
  agents:
  - retrieval_no_cutoff
  - summary
  - memento
  - mem0
  - agentscope_static
  - agentscope_agent
  - memorizz
- suite: chain
  count: 24
  agents:
  - oracle_memory
- suite: order
  count: 24
  agents:
  - oracle_memory
- suite: route
  count: 24
  agents:
  - oracle_memory
- suite: affordance
  count: 24
  agents:
  - oracle_memory
- suite: revisit
  count: 24
  agents:
  - oracle_memory
recorded:
  versions:
    python: 3.11.7
    twagents: 0.1.0
    textworld: 1.8.0
    jericho: 3.3.1
    openai: 3.76.1
    xllamacpp: 2026.10.11549
  planned:
    baseline: 168
    retrieval: 168
    langmem: 96
    recent: 168
    shuffled: 168
    oracle_memory: 312
    full_history: 104
    langmem_episodic: 104
    langmem_semantic: 32
    retrieval_no_cutoff: 16
    summary: 16
    memento: 16
    mem0: 16
    agentscope_static: 16
    agentscope_agent: 16
    memorizz: 16
  skipped: []
  agents:
    baseline:
      contestant: baseline
      options: {}
      versions: {}
      prompts: d4c8263d3dde
    retrieval:
      contestant: retrieval
      options:
        top_k: 5
        ranking: dense
        recency: 0.0
        cutoff: 0.5
      versions:
        chromadb: 1.5.9
        fastembed: 0.10.0
        bm25s: 0.3.17
      prompts: 60a0fc55adc4
    langmem:
      contestant: langmem
      options:
        control: agent
        stores:
        - episodic
        - semantic
        top_k: 5
        cutoff: 0.75
        max_turns: 4
      versions:
        langmem: 0.0.30
        langgraph: 1.3.6
        trustcall: 0.0.39
        fastembed: 0.10.0
      prompts: 5ef9ecd88ab6
    recent:
      contestant: recent
      options: {}
      versions: {}
      prompts: c7c086b200d9
    shuffled:
      contestant: shuffled
      options: {}
      versions: {}
      prompts: c7c086b200d9
    oracle_memory:
      contestant: oracle_memory
      options: {}
      versions: {}
      prompts: 9a5bcf3263ef
    full_history:
      contestant: full_history
      options:
        history_tokens: 512
      versions: {}
      prompts: d4c8263d3dde
    langmem_episodic:
      contestant: langmem
      options:
        control: agent
        stores:
        - episodic
        top_k: 5
        cutoff: 0.75
        max_turns: 4
      versions:
        langmem: 0.0.30
        langgraph: 1.3.6
        trustcall: 0.0.39
        fastembed: 0.10.0
      prompts: 5ef9ecd88ab6
    langmem_semantic:
      contestant: langmem
      options:
        control: agent
        stores:
        - semantic
        top_k: 5
        cutoff: 0.75
        max_turns: 4
      versions:
        langmem: 0.0.30
        langgraph: 1.3.6
        trustcall: 0.0.39
        fastembed: 0.10.0
      prompts: 5ef9ecd88ab6
    retrieval_no_cutoff:
      contestant: retrieval
      options:
        top_k: 5
        ranking: dense
        recency: 0.0
        cutoff: 0.0
      versions:
        chromadb: 1.5.9
        fastembed: 0.10.0
        bm25s: 0.3.17
      prompts: 60a0fc55adc4
    summary:
      contestant: summary
      options:
        every: 1
      versions: {}
      prompts: 1de32a96af97
    memento:
      contestant: memento
      options:
        read_first: true
        top_k: 5
        max_turns: 4
        tools:
        - name: adviser
          help: Answers one question. It knows only what you tell it.
          command: []
          prompt: You advise the player of a text game. Answer in one or two sentences.
          timeout: 10.0
      versions:
        bm25s: 0.3.17
      prompts: 0c62da1b8fe4
    mem0:
      contestant: mem0
      options:
        infer: false
        top_k: 5
      versions:
        mem0ai: 2.2.1
        qdrant-client: 1.21.0
        fastembed: 0.10.0
      prompts: 6853be36374b
    agentscope_static:
      contestant: agentscope
      options:
        mode: static_control
        infer: false
        top_k: 5
        max_turns: 4
      versions:
        agentscope: 2.0.11
        mem0ai: 2.2.1
        qdrant-client: 1.21.0
        fastembed: 0.10.0
      prompts: c2db0bc6bad6
    agentscope_agent:
      contestant: agentscope
      options:
        mode: agent_control
        infer: false
        top_k: 5
        max_turns: 4
      versions:
        agentscope: 2.0.11
        mem0ai: 2.2.1
        qdrant-client: 1.21.0
        fastembed: 0.10.0
      prompts: c2db0bc6bad6
    memorizz:
      contestant: memorizz
      options:
        tools: true
        semantic_cache: false
        top_k: 5
        max_turns: 4
      versions:
        memorizz: 0.17.16
        fastembed: 0.10.0
      prompts: 15465c87e662
