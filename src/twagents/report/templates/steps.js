// What one side of the viewer shows of a step or a question.
let promptsOpen = false;

const spaced = (text) => text.replace(/\s+/g, " ");
const passagesOf = (asked, mark) =>
  (mark === "outdated" ? asked?.outdated : asked && [...asked.facts, ...asked.other_facts]) ?? [];

const wordingsOf = (passage) => [passage.text, ...passage.wordings].map((text) => text.split("\n"));

// A passage may be several lines that stand apart in their step. A probe's have no step.
function quoteMark(text, steps, asked) {
  const quotes = (it) =>
    (it.step === null || !steps.length || steps.includes(it.step)) &&
    wordingsOf(it).some((lines) => lines.every((line) => spaced(text).includes(spaced(line))));
  return ["evidence", "outdated"].find((mark) => passagesOf(asked, mark).some(quotes)) ?? "";
}

function stepMark(page, asked) {
  if (page.question) return "";
  const shows = (it) =>
    it.step === null ? spaced(page.observation).includes(spaced(it.text)) : it.step === page.number;
  return ["evidence", "outdated"].find((mark) => passagesOf(asked, mark).some(shows)) ?? "";
}

function highlighted(text, mark, asked) {
  const facts = mark ? passagesOf(asked, mark) : [];
  const pattern = (term) => term.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/\s+/g, "\\s+");
  const sources = [...new Set(facts.flatMap(wordingsOf).flat())].filter(Boolean).map(pattern);
  if (!sources.length) return [text];
  const parts = text.split(new RegExp(`(${sources.join("|")})`, "i"));
  return parts.map((part, at) => (at % 2 ? element("mark", "", part) : part));
}

function itemNode({ text, mark, steps = [] }, asked) {
  mark ??= quoteMark(text, steps, asked);
  const shown = steps.slice(0, 6).join(", ") + (steps.length > 6 ? ", …" : "");
  const tags = [mark, steps.length ? `from step ${shown}` : ""].filter(Boolean);
  return element(
    "div",
    `item ${mark}`,
    ...tags.map((tag) => element("span", "tag", tag)),
    element("div", "text", ...highlighted(text, mark, asked)),
  );
}

function messageNodes({ role, content, ...rest }) {
  const body = typeof content === "string" ? content : content && JSON.stringify(content, null, 1);
  const extra = Object.keys(rest).length ? JSON.stringify(rest, null, 1) : "";
  return [element("span", "tag", role), element("pre", "", [body, extra].filter(Boolean).join("\n"))];
}

const EVENTS = {
  recall(event, pack, asked) {
    const source = event.source === "recall" ? "" : ` by ${event.source}`;
    const dropped = event.dropped ? `; ${event.dropped} more did not fit` : "";
    const items = counted(event.items.length, "item");
    const size = event.every_step ? "every step so far" : `${items}, ${counted(event.tokens, "token")}`;
    const query = element("details", "", element("summary", "", "Query"), element("pre", "", event.query));
    return [
      heading(`Recalled${source}: ${size}${dropped}`),
      ...itemsOf(event, pack).map((item) => itemNode(item, asked)),
      event.query ? query : null,
    ];
  },
  call(event, pack) {
    const [sent, received] = [event.input_tokens, event.output_tokens].map((n) => n ?? "unknown");
    const prompt = element(
      "details",
      "prompt",
      element("summary", "", `Exact prompt (${counted(event.messages.length, "message")})`),
      ...messagesOf(event, pack).flatMap(messageNodes),
      event.tools.length ? element("p", "quiet", `Tools offered: ${event.tools.join(", ")}`) : null,
    );
    prompt.open = promptsOpen;
    const calls = event.tool_calls.map((call) => `${call.name}(${call.arguments})`);
    const reply = [event.content, ...calls].filter(Boolean).join("\n");
    return [
      heading(`Model call, ${event.purpose}: ${sent} tokens in, ${received} out`),
      prompt,
      reply ? element("pre", "reply", reply) : element("p", "quiet", "The reply was empty."),
      event.faults.length ? element("p", "failed", `Faults: ${words(event.faults.join(", "))}`) : null,
    ];
  },
  tool: (event) => [
    heading(`Tool ${event.name}${event.failed ? " failed" : ""}`),
    element("pre", event.failed ? "failed" : "", `${event.arguments}\n→ ${event.result}`),
  ],
  write: (event) => [
    heading(`Memory write: ${event.action} in ${event.store}`),
    element("div", "item text", event.text),
  ],
  contents(event, pack, asked) {
    const title = `In the store: ${counted(event.count, "item")}`;
    if (!event.items.length) return [heading(title)];
    const items = itemsOf(event, pack).map((item) => itemNode(item, asked));
    return [element("details", "", element("summary", "", title), ...items)];
  },
  errand: (event) => [
    heading(`Errand ${event.id} ${event.done ? "is done" : "has failed"}`),
    element("p", event.done ? "won" : "failed", event.goal),
    element("p", "quiet", `${counted(event.steps, "step")} of ${event.allowance} allowed; ${event.shortest} are enough.`),
  ],
  note: (event) => [heading(`Note: ${event.name}`), element("pre", "", JSON.stringify(event.data))],
};

const eventNodes = (events, pack, asked) =>
  events.flatMap((event) => EVENTS[event.event]?.(event, pack, asked) ?? []);

function stepNodes(step, next, pack, asked) {
  const after = step.command === null ? "" : ` after “${step.command}”`;
  const invalid = step.invalid ? ", an invalid command" : "";
  const nodes = [
    heading(`Step ${step.number}${step.time ? `, ${step.time}` : ""}: ${step.role ?? "observation"}${after}${invalid}`),
    itemNode({ text: step.observation, mark: stepMark(step, asked) }, asked),
    ...eventNodes(step.events, pack, asked),
  ];
  if (next?.command != null) {
    nodes.push(heading(`The ${next.by}'s next command`), element("pre", "command", next.command));
  }
  return nodes;
}

// The reads and calls for one budget come before its answer.
function answerNodes({ question, events }, { pack, episode }, openAt) {
  const budgets = events.filter((at) => at.event === "answer").map((at) => at.memory_tokens);
  const nodes = [];
  let before = [];
  for (const event of events) {
    if (event.event !== "answer") {
      before.push(event);
      continue;
    }
    const tokens = event.memory_tokens;
    const reading = episode.readings.find((at) => at.question.question === question.id && at.budget === tokens);
    const title = element("summary", "", `At ${counted(tokens, "token")}: `, ...verdictNodes(reading));
    const budget = element("details", "budget", title, ...eventNodes(before, pack, question));
    if (event.choice) budget.append(element("p", "text", element("span", "tag", "Chose"), event.choice));
    budget.open = budgets.includes(openAt) ? tokens === openAt : !nodes.length;
    nodes.push(budget);
    before = [];
  }
  return [...nodes, ...eventNodes(before, pack, question)];
}

function sideNodes(trace, key, asked, openAt) {
  const { episode, pages, end, pack } = trace;
  const place = pages.findIndex((page) => page.key === key);
  const [page, next] = place < 0 ? [] : pages.slice(place, place + 2);
  const scored = end.max_score && end.status !== "crashed";
  const score = scored ? ` · score ${end.score} of ${end.max_score}` : "";
  const nodes = [element("p", episode.outcome, outcome(episode) + score)];
  if (page) nodes.push(...(page.question ? answerNodes(page, trace, openAt) : stepNodes(page, next, pack, asked)));
  if (!next) nodes.push(element("p", "quiet", page ? "The episode ends here." : "The episode has ended."));
  if (end.reason && (!next || page.question)) nodes.push(element("pre", "failed", end.reason));
  return nodes.filter((node) => node !== null);
}
