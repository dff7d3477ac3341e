# The names that the manual shows. Programs rely on them; any other name may change.
# Add a name when the manual gains it. Removing one needs a line in CHANGELOG.md.

# `.name` is a member of the name before it; `=` marks a default.
python:
  twagents: |
    InputError
    Recalled(text, steps=) .steps .text
    Results .answers() .causes() .comparisons(*, by_suite=) .costs() .dials() .episodes
      .export(folder, agents=) .headlines() .map(game, agents=) .play() .play_causes()
      .plot(name, agents=) .plots .primary()
      .questions .recalled(*, by_ability=, by_wording=) .recalled_comparisons()
      .summary(*, by_suite=) .trace(agent, game, repeat=) .verdict()
    Situation(goal, observation, commands=) .commands .goal .is_question .memory_tokens
      .observation .query
    Step(number, command, observation) .as_text() .command .number .observation .time
    bench(agents, *, tier=, seed=, model=, reader=, out=, fail_under=, workers=)
    load(*runs)
    run(experiment=, *, out=, model=, agents=, workers=, dry_run=, replay=, ray=, reader=)
    watch(experiment=, *, agent=)
  twagents.conformance: |
    check_memory(memory, options=, *, model=, embedder=)
  twagents.analysis: |
    print_scores(results, console)
    print_summary(results, console)
    scores(results)
    write_episodes
    write_report(results)
  twagents.game: |
    Game(path) .start() .step(reply)
  twagents.memory: |
    EpisodicMemory(embedder=, top_k=) .recall(situation) .remember(step)
    LinkedMemory(embedder=) .load(folder) .recall(situation) .remember(step) .save(folder)
    SemanticMemory(model=, embedder=) .recall(situation) .remember(step)
    StoreMemory(store, top_k=) .recall(situation) .remember(step)
    VectorStoreMemory(store, top_k=) .recall(situation) .remember(step)
    WorkingMemory(window=) .recall(situation) .remember(step)
  twagents.reader: |
    readings(trace)
  twagents.suites: |
    built_game(spec)
    plan_worlds(suite, options, count, seed, base)
  twagents.trace.files: |
    read_trace(path)
    trace_paths(run)

# Below, `name=word` is a value that a name takes.
commands:
  run: --out --model --agents --workers --dry-run --replay --ray --reader --fail-on-crash
  bench: --tier --seed --model --reader --out --fail-under --workers
  report: --game
  verify:
  play: --agent --model --seed
  list:

settings:
  experiment:
    format model model.name model.base_url model.temperature model.max_tokens model.context
    model.reasoning model.reasoning_effort model.timeout model.retries model.prices
    model.prices.input model.prices.output model.prices.cached_input embedder embedder.name
    embedder.base_url instructions agents agents.name agents.label games games.suite games.count
    games.agents games.mode games.mode=guided games.mode=free games.control games.memory_scope
    games.memory_scope=episode games.memory_scope=series games.series games.series_length commands
    commands=listed commands=hidden commands=templates max_steps choice_steps on_loss on_loss=end
    on_loss=restart window memory_tokens memory_scope memory_scope=episode memory_scope=series
    repeats seed concurrency budget budget.tokens budget.dollars stall_seconds reader
    reader=model reader=exact primary primary.agent primary.other primary.games primary.ability
    primary.measure primary.measure=win_rate primary.measure=score primary.measure=recalled
    primary.measure=correct primary.memory_tokens primary.other_memory_tokens
  model providers: local openai anthropic bedrock ollama
  embedder providers: local openai

agents:
  baseline:
  retrieval: top_k ranking ranking=dense ranking=lexical ranking=hybrid recency cutoff
    queries queries=one queries=apart
  linked:
  langmem: control control=agent control=static control=both stores top_k cutoff max_turns
  summary: every
  memento: read_first top_k max_turns tools
  mem0: infer top_k
  agentscope: mode mode=static_control mode=agent_control mode=both infer top_k max_turns
  memorizz: tools semantic_cache top_k max_turns
  graphiti: infer top_k
  mempalace: top_k
  mcp: store search command url env headers cwd
  full_history: history_tokens
  recent:
  shuffled:
  oracle_memory:
  random:
  walkthrough:

suites:
  recall: distance choices
  interference: distance choices facts
  update: distance choices changes
  chain: distance choices hops
  order: distance choices events ask ask=first ask=before
  route: distance rooms ask ask=back ask=shortcut
  affordance: distance choices examples
  revisit: distance choices episodes
  house: tokens tier tier=small tier=medium tier=large per_ability
  cooking: recipe take rooms rooms=1 rooms=6 rooms=9 rooms=12 open cook cut drop split
  coin_collector: level
  treasure_hunter: level
  simple: rewards goal test
  files: path goal goal=brief
  histories: path skip
  locomo: path skip

events:
  start: agent game conditions
  end:
    status status=won status=lost status=out_of_steps status=finished status=crashed status=error
    score
  step: command
  question:
  answer:
  call:
  tool:
  remember:
  write:
  recall:
  contents:
  note:

checkout:
  make: run test quick notebooks figures lint extras pins
  extras: anthropic bedrock ollama ray mem0 agentscope memorizz mempalace graphiti mcp
  scripts: twagents
  config.py: EXPERIMENT
  configs:
    balrog.yaml extraction.yaml hosted.yaml quests.yaml reference.yaml server.yaml tales.yaml
  words that the source looks for or writes:
    ANTHROPIC_API_KEY ANTHROPIC_BASE_URL AWS_BEARER_TOKEN_BEDROCK AWS_REGION LANGSMITH_TRACING
    OLLAMA_HOST OPENAI_API_KEY OPENAI_BASE_URL TWAGENTS_CACHE TWAGENTS_LLAMA_SERVER TWAGENTS_SCRATCH
    TWAGENTS_THREADS twagents.agents needs_tools embedding_size contents save load close
    never_stored not_recalled stale not_used crashed undetermined empty cut_at_limit no_usage
    tool_call_in_text prompt_maybe_cut library_warning

services:
  model: invoke bind_tools with_structured_output
  embedder: embed_query embed_documents
  gateway: base_url api_key model
  scratch: iterdir
  seed:
  scope:
  prompter: budget messages
  recorder: note

run folder:
  files: episodes.csv experiment.yaml plots questions.csv report.html responses.sqlite tables witness
  an agent's files: recall-s0-000.r0.jsonl recall-s0-000.r0.memory.zip
  responses.sqlite: replies
  episodes.csv:
    agent suite game repeat status score max_score steps invalid_commands model_calls input_tokens
    output_tokens dollars contestant remark model mode options seed cluster part scored best_score
    watched_steps acting_calls acting_input_tokens acting_output_tokens remembering_calls
    remembering_input_tokens remembering_output_tokens faulty_calls tool_calls failed_tool_calls
    embedding_calls recalls recalled_tokens dropped_items store_items store_characters distance
    chance cause seen stored recalled outdated acted_on recall_precision decision_items
    decision_tokens remember_seconds recall_seconds model_seconds seconds reason trace rule_player
    progress walkthrough_steps moves rooms_reentered failed_again recipe_reread unread
  questions.csv:
    agent label suite game mode repeat cluster status question text ability memory_tokens window
    recalled has_evidence reader correct chance reworded distance recalled_tokens over_budget

plots: budgets ranking dials suites tradeoff causes progress map
