# What was public at commit 1d60718. Programs rely on it: add to this file, and remove nothing.

# Each module's `__all__`. `.name` is a member of the name before it; `=` marks a default.
python:
  twagents: |
    Agent .act(situation) .observe(step)
    InputError
    Memory .recall(situation) .remember(step)
    Recalled(text, steps=) .steps .text
    Results ._repr_html_ .causes() .comparisons(*, by_suite=) .costs() .dials() .episodes
      .export(folder) .headlines() .plot(name) .plots .summary(*, by_suite=)
      .trace(agent, game, repeat=) .verdict()
    Situation(goal, observation, commands=, window=, templates=) .as_text() .commands .goal
      .observation .templates .window
    Step(number, command, observation, watched=) .as_text() .command .number .observation .watched
    load(*runs)
    run(experiment=, *, out=, model=, agents=, workers=, dry_run=, replay=, ray=, quiet=)
    watch(experiment=, *, agent=, model=)
  twagents.conformance: |
    check_memory(memory, options=, *, model=, embedder=)
  twagents.analysis: |
    Results
    load(*runs)
    print_summary(results, console)
    write_episodes(run)
    write_report(results, *, games=, export=)
  twagents.game: |
    Game(path, *, list_commands=) .__enter__ .__exit__ .close() .goal .max_score .start()
      .step(reply) .templates
    Turn(command, observation, commands, score, outcome, invalid) .command .commands .invalid
      .observation .outcome .score
    read_command(reply, verbs=)
  twagents.memory: |
    EpisodicMemory(embedder=, top_k=, ranking=, recency=, cutoff=) .close() .contents()
      .load(folder) .recall(situation) .remember(step) .save(folder)
    SemanticMemory(model=, embedder=, top_k=, recorder=) .contents() .forget(text) .load(folder)
      .recall(situation) .remember(step) .save(folder) .search(query, cutoff=)
      .write(text, step, replaces=)
    StoreMemory(store, top_k=) .close() .contents() .load(folder) .recall(situation) .remember(step)
      .save(folder) .search(query, situation, cutoff=)
    VectorStoreMemory(store, top_k=) .close() .contents() .load(folder) .recall(situation)
      .remember(step) .save(folder)
    WorkingMemory(window=) .recall(situation) .remember(step) .steps
  twagents.suites: |
    SUITES
    BuiltGame(path, secrets) .path .secrets
    GameSpec(suite, name, options, seed, world, twin=, part=, scored=, source=) .name .options .part
      .scored .seed .source .suite .twin .world
    Secrets(*, walkthrough=, evidence=) .evidence .walkthrough
    Suite .build(spec, path) .is_probe .options .plan(options, count, seed, base) .summary
    build_games(specs, *, progress=)
    built_game(spec)
    plan_worlds(suite, options, count, seed, base)
  twagents.suites.challenges: |
    COIN_COLLECTOR
    COOKING
    SIMPLE
    TREASURE_HUNTER
  twagents.suites.files: |
    Files() .build(spec, path) .is_probe .options .plan(options, count, seed, base) .summary
  twagents.suites.probes: |
    PROBES
    Probe(name, summary, options, plot) .build(spec, path) .is_probe .name .options
      .plan(options, count, seed, base) .plot .story(spec) .summary .twins(spec)
  twagents.suites.verify: |
    Finding(game, level, message) .game .level .message
    verify_worlds(worlds, *, window, memory_tokens, count_tokens, control=, progress=)
    window_holds_evidence(spec, window)

# Arguments have their position. Below, `name=word` is a value that a name takes.
commands:
  run: 1:experiment --out --model --agents --workers --dry-run --replay --ray
  report: 1:runs --game
  verify: 1:experiment
  play: 1:game 2:options --agent --model --base-url --seed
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
    repeats seed concurrency budget budget.tokens budget.dollars stall_seconds recorded
  model providers: local openai anthropic bedrock ollama
  embedder providers: local openai

agents:
  baseline:
  retrieval: top_k ranking ranking=dense ranking=lexical ranking=hybrid recency cutoff
  langmem: control control=agent control=static control=both stores top_k cutoff max_turns
  summary: every
  memento: read_first top_k max_turns tools
  mem0: infer top_k
  agentscope: mode mode=static_control mode=agent_control mode=both infer top_k max_turns
  memorizz: tools semantic_cache top_k max_turns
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
  cooking:
    recipe take rooms rooms=1 rooms=6 rooms=9 rooms=12 open cook cut drop split split=all
    split=train split=valid split=test
  coin_collector: level
  treasure_hunter: level
  simple: rewards rewards=dense rewards=balanced rewards=sparse goal goal=brief goal=none test
  files: path goal goal=original goal=brief

events:
  call:
    purpose purpose=acting purpose=remembering messages tools content tool_calls tool_calls.id
    tool_calls.name tool_calls.arguments input_tokens output_tokens dollars seconds faults
  contents: count characters items items.text items.steps
  end:
    status status=won status=lost status=out_of_steps status=crashed status=error score max_score
    reason embedding_calls seconds
  note: name data
  recall: source query items items.text items.steps dropped tokens seconds
  remember: seconds
  start:
    format agent contestant remark model suite game options seed repeat cluster part scored mode
    mode=guided mode=free goal window memory_tokens evidence evidence.facts evidence.facts.text
    evidence.facts.key evidence.facts.value evidence.facts.rivals evidence.facts.earlier
    evidence.outdated evidence.outdated.text evidence.outdated.key evidence.outdated.value
    evidence.outdated.rivals evidence.outdated.earlier evidence.choices evidence.answer
    evidence.distance
  step: number command observation by by=game by=script by=agent invalid score
  tool: name arguments result failed
  write: store action action=create action=update action=delete text

checkout:
  make: run test notebooks figures lint extras pins
  extras: anthropic bedrock ollama ray mem0 agentscope memorizz notebooks test lint
  scripts: twagents
  config.py: ROOT MODEL BASE_URL COUNT RUN REFERENCE EXPERIMENT
  configs: balrog.yaml extraction.yaml hosted.yaml reference.yaml server.yaml tales.yaml
  notebooks: analysis.ipynb baseline_runner.ipynb langmem_runner.ipynb retrieval_runner.ipynb
  words that the source looks for or writes:
    ANTHROPIC_API_KEY ANTHROPIC_BASE_URL AWS_ACCESS_KEY_ID AWS_BEARER_TOKEN_BEDROCK AWS_REGION
    AWS_SECRET_ACCESS_KEY LANGCHAIN_TRACING_V2 LANGSMITH_TRACING OLLAMA_HOST OPENAI_API_KEY
    OPENAI_BASE_URL TWAGENTS_CACHE TWAGENTS_SCRATCH TWAGENTS_THREADS twagents.agents needs_tools
    embedding_size warm_up contents save load close not_seen never_stored not_recalled not_in_prompt
    stale not_used no_choice guessed crashed undetermined empty cut_at_limit no_usage
    tool_call_in_text prompt_maybe_cut history_dropped library_warning

services:
  model: invoke bind_tools with_structured_output
  embedder: embed_query embed_documents
  gateway: base_url api_key model
  scratch: iterdir
  seed:
  scope:
  prompter: instructions memory_tokens budget messages
  recorder: note

run folder:
  files:
    baseline episodes.csv experiment.yaml oracle_memory plots recent report.html responses.sqlite
    tables witness
  an agent's files:
    recall-s0-000.r0.jsonl recall-s0-000.r0.memory.zip recall-s0-001.r0.jsonl recall-s0-002.r0.jsonl
    recall-s0-003.r0.jsonl
  tables/:
    causes.csv causes.md causes.tex comparisons.csv comparisons.md comparisons.tex
    comparisons_by_suite.csv comparisons_by_suite.md comparisons_by_suite.tex costs.csv costs.md
    costs.tex headlines.csv headlines.md headlines.tex summary.csv summary.md summary.tex
    summary_by_suite.csv summary_by_suite.md summary_by_suite.tex
  plots/:
    causes.pdf causes.png causes.svg ranking.pdf ranking.png ranking.svg tradeoff.pdf tradeoff.png
    tradeoff.svg
  experiment.yaml:
    format model embedder instructions commands max_steps choice_steps on_loss window memory_tokens
    memory_scope repeats seed concurrency budget stall_seconds agents games recorded
    recorded.versions recorded.planned recorded.skipped recorded.agents
  episodes.csv:
    agent suite game repeat status score max_score steps invalid_commands model_calls input_tokens
    output_tokens dollars contestant remark model mode options seed cluster part scored best_score
    watched_steps acting_calls acting_input_tokens acting_output_tokens remembering_calls
    remembering_input_tokens remembering_output_tokens faulty_calls tool_calls failed_tool_calls
    embedding_calls recalls recalled_tokens dropped_items store_items store_characters distance
    chance cause seen stored recalled outdated acted_on recall_precision decision_items
    decision_tokens remember_seconds recall_seconds model_seconds seconds reason trace
  responses.sqlite: replies

tables:
  episodes: run
  summary():
    agent remark control suite episodes worlds wins win_rate win_low win_high chance score score_low
    score_high best_score steps invalid_commands model_calls input_tokens output_tokens dollars
    no_choice crashed errors not_played
  comparisons():
    suite measure agent other difference low high p p_holm finding more_games games worlds unpaired
    token_ratio
  headlines():
    agent remark control suite gap_closed gap_low gap_high gap_note horizon horizon_note
  costs():
    agent remark control episodes tokens acting_tokens remembering_tokens dollars embedding_calls
    remember_median_seconds remember_p95_seconds recall_median_seconds recall_p95_seconds
    store_items store_characters crashed total_tokens total_dollars
  causes():
    agent remark control suite episodes wins not_seen never_stored not_recalled not_in_prompt stale
    not_used no_choice guessed crashed undetermined
  dials():
    agent remark control suite dial value episodes worlds wins win_rate win_low win_high chance
  summary(by_suite=True):
    agent remark control suite episodes worlds wins win_rate win_low win_high chance score score_low
    score_high best_score steps invalid_commands model_calls input_tokens output_tokens dollars
    no_choice crashed errors
  comparisons(by_suite=True):
    suite measure agent other difference low high p p_holm finding more_games games worlds unpaired
    token_ratio
  trace(): end events of start

plots: ranking dials suites tradeoff causes progress
