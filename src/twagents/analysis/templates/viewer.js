// Everything from a trace enters the page as a text node, never as markup.
const byId = (id) => document.getElementById(id);
const { episodes, causes, colours } = JSON.parse(byId("data").textContent);
const colourOf = new Map(colours);
const FILTERS = ["agent", "suite", "outcome", "cause"];
const MARKS = { evidence: "evidence", outdated: "outdated", unsure: "may be the evidence" };

let view = null; // { left, right, step }: two episodes of one game, and a place among the left one's pages
let traces = [];
let matching = episodes;
let promptsOpen = false;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter((child) => child !== null));
  return node;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const words = (name) => name.replaceAll("_", " ");
const heading = (text) => element("h4", "", text);
const gameTitle = (at) => (at.repeat ? `${at.game}, repeat ${at.repeat}` : at.game);
const outcome = (at) =>
  (at.result || words(at.outcome)) + (at.cause && at.cause !== at.outcome ? `: ${causes[at.cause]}` : "");
const onSameGame = (at) => episodes.filter((e) => e.game === at.game && e.repeat === at.repeat);

function unpack(episode) {
  const bytes = Uint8Array.from(atob(episode.packed), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function address({ left, right, step }, section = null) {
  const fields = { game: left.game, repeat: left.repeat, left: left.agent };
  if (right) fields.right = right.agent;
  if (step !== null) fields.step = step;
  if (section) fields.section = section;
  return `#${new URLSearchParams(fields)}`;
}

function viewOf(left) {
  const others = onSameGame(left).filter((other) => other !== left);
  const kept = others.find((other) => other.agent === view?.right?.agent);
  const right = kept ?? others.find((other) => other.outcome !== left.outcome) ?? others[0];
  return { left, right, step: null };
}

function viewIn(fields) {
  const game = onSameGame({ game: fields.get("game"), repeat: Number(fields.get("repeat")) });
  const [named, right] = ["left", "right"].map((s) => game.find((e) => e.agent === fields.get(s)));
  const left = fields.has("left") ? named : game[0];
  const step = Number.parseInt(fields.get("step"), 10);
  return left && { left, right, step: Number.isNaN(step) ? null : step };
}

function highlighted(text, mark, evidence) {
  const facts = (mark === "outdated" ? evidence?.outdated : mark && evidence?.facts) || [];
  const pattern = (term) => term.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/\s+/g, "\\s+");
  const whole = facts.flatMap((fact) => fact.text.split("\n").filter(Boolean)).map(pattern);
  const terms = facts.flatMap((fact) => [...fact.key, ...fact.value]).map(pattern);
  const quoted = whole.some((source) => new RegExp(source, "i").test(text));
  const sources = quoted ? whole : terms.map((term) => `\\b${term}\\b`);
  if (!sources.length) return [text];
  const parts = text.split(new RegExp(`(${sources.join("|")})`, "i"));
  return parts.map((part, at) => (at % 2 ? element("mark", "", part) : part));
}

function itemNode({ text, mark, steps = [] }, evidence) {
  const shown = steps.slice(0, 6).join(", ") + (steps.length > 6 ? ", …" : "");
  const tags = [MARKS[mark], steps.length ? `from step ${shown}` : ""].filter(Boolean);
  return element(
    "div",
    `item ${mark}`,
    ...tags.map((tag) => element("span", "tag", tag)),
    element("div", "text", ...highlighted(text, mark, evidence)),
  );
}

function messageNodes({ role, content, ...rest }) {
  const body = typeof content === "string" ? content : content && JSON.stringify(content, null, 1);
  const extra = Object.keys(rest).length ? JSON.stringify(rest, null, 1) : "";
  return [element("span", "tag", role), element("pre", "", [body, extra].filter(Boolean).join("\n"))];
}

const leftOut = ({ left_out: count }) =>
  count ? element("p", "quiet", `${counted(count, "more item")} left out of this report.`) : null;

const EVENTS = {
  recall(event, evidence) {
    const source = event.source === "recall" ? "" : ` by ${event.source}`;
    const dropped = event.dropped ? `; ${event.dropped} more did not fit` : "";
    const items = counted(event.items.length + (event.left_out ?? 0), "item");
    const size = event.every_step ? "every step so far" : `${items}, ${counted(event.tokens, "token")}`;
    const query = element("details", "", element("summary", "", "Query"), element("pre", "", event.query));
    return [
      heading(`Recalled${source}: ${size}${dropped}`),
      ...event.items.map((item) => itemNode(item, evidence)),
      leftOut(event),
      event.query ? query : null,
    ];
  },
  call(event) {
    const [sent, received] = [event.input_tokens, event.output_tokens].map((n) => n ?? "unknown");
    const prompt = element(
      "details",
      "prompt",
      element("summary", "", `Exact prompt (${counted(event.messages.length, "message")})`),
      ...event.messages.flatMap(messageNodes),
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
  contents(event, evidence) {
    const title = `In the store: ${counted(event.count, "item")}`;
    if (!event.items?.length) return [heading(title)];
    const items = event.items.map((item) => itemNode(item, evidence));
    return [element("details", "", element("summary", "", title), ...items, leftOut(event))];
  },
  note: (event) => [heading(`Note: ${event.name}`), element("pre", "", JSON.stringify(event.data))],
};

const eventNodes = (events, evidence) => events.flatMap((at) => EVENTS[at.event](at, evidence));

function stepNodes(step, next, evidence) {
  const after = step.command === null ? "" : ` after “${step.command}”`;
  const invalid = step.invalid ? ", an invalid command" : "";
  const nodes = [
    heading(`Step ${step.number}: observation${after}${invalid}`),
    itemNode({ text: step.observation, mark: step.mark }, evidence),
    ...eventNodes(step.events, evidence),
  ];
  if (next?.command != null && next.number === step.number + 1) {
    nodes.push(heading(`The ${next.by}'s next command`), element("pre", "command", next.command));
  }
  return nodes;
}

// The reads and calls for one budget come before its answer.
function answerNodes({ question, events }) {
  const nodes = [];
  let before = [];
  for (const event of events) {
    if (event.event !== "answer") {
      before.push(event);
      continue;
    }
    const verdicts = [event.verdict, { true: "correct", false: "wrong" }[event.correct]].filter(Boolean);
    const spans = verdicts.map((word) => element("span", `verdict ${word.replace(" ", "-")}`, word));
    const title = element("summary", "", `At ${counted(event.memory_tokens, "token")}: `, ...spans);
    const budget = element("details", "budget", title, ...eventNodes(before, question));
    budget.open = !nodes.length;
    nodes.push(budget);
    before = [];
  }
  return [...nodes, ...eventNodes(before, question)];
}

function sideNodes(episode, { pages, end, evidence }, key) {
  const place = pages.findIndex((page) => page.key === key);
  const [page, next] = place < 0 ? [] : pages.slice(place, place + 2);
  const scored = end.max_score && end.status !== "crashed";
  const score = scored ? ` · score ${end.score} of ${end.max_score}` : "";
  const nodes = [element("p", episode.outcome, outcome(episode) + score)];
  if (page) nodes.push(...(page.question ? answerNodes(page) : stepNodes(page, next, evidence)));
  if (!next) nodes.push(element("p", "quiet", page ? "The episode ends here." : "The episode has ended."));
  if (end.reason && (!next || page.question)) nodes.push(element("pre", "failed", end.reason));
  return nodes.filter((node) => node !== null);
}

function aboutNodes(question) {
  const { goal, evidence, held } = traces[0];
  const line = (name, text) => element("p", "text", element("span", "tag", name), text);
  const lines = (name, statements = []) =>
    statements.map((each) => line(each.step === null ? name : `${name}, step ${each.step}`, each.text));
  const asked = question ?? evidence;
  const part = `This report holds ${held.join(" and ")} of this history. For all of it, run `;
  return [
    held.length && element("p", "quiet", part, reportCommand(view.left.game)),
    goal && line("Goal", goal),
    question && line(`Question (${question.ability})`, question.text),
    ...lines("Evidence", asked?.facts),
    question?.other_sets && line("Or", counted(question.other_sets, "other set") + " of evidence"),
    question?.facts.length === 0 && line("Evidence", "None: the history never shows the answer."),
    ...lines("Outdated", asked?.outdated),
    asked?.answer && line("Answer", asked.answer),
  ].filter(Boolean);
}

const reportCommand = (game) => element("code", "", `twagents report DIR --game '${game}'`);

// The other agent may have played on after this one's end.
const pages = () => [...traces[0].pages, ...(traces[1]?.pages.slice(traces[0].pages.length) ?? [])];
const lastStep = () => Math.max(1, pages().length) - 1;
const placesOf = (wanted) => traces[0].pages.flatMap((page, at) => (wanted(page) ? [at] : []));
const questionPlaces = () => placesOf((page) => page.question);

function lastDecision() {
  const { pages, end } = traces[0];
  const broken = ["error", "crashed"].includes(end.status);
  return Math.max(0, pages.length - (broken ? 1 : 2));
}

// `record` is the method of `history` that notes the move, or null.
function showStep(step, record = "pushState") {
  view.step = Math.max(0, Math.min(step, lastStep()));
  const page = pages()[view.step];
  ["left", "right"].forEach((side, at) => {
    const nodes = view[side] ? sideNodes(view[side], traces[at], page?.key) : [];
    byId(side).querySelector(".step").replaceChildren(...nodes);
  });
  byId("about").replaceChildren(...aboutNodes(page?.question));
  const questions = questionPlaces();
  let place = `Step ${view.step} of ${lastStep()}`;
  if (questions.length) place = page.question ? `Question ${page.question.id}` : `Step ${page.number}`;
  if (page?.question) byId("questions").value = view.step;
  Object.assign(byId("slider"), { max: lastStep(), value: view.step });
  Object.assign(byId("link"), { href: address(view), textContent: place });
  byId("back").disabled = view.step === 0;
  byId("forward").disabled = view.step === lastStep();
  if (record && location.hash !== address(view)) history[record](null, "", address(view));
}

let requests = 0;

async function show(wanted, record = "pushState") {
  const request = ++requests;
  const unpacked = await Promise.all([wanted.left, wanted.right].map((at) => at && unpack(at)));
  if (request !== requests) return;
  [view, traces] = [wanted, unpacked];
  byId("game").textContent = gameTitle(view.left);
  [byId("absent").hidden, byId("stage").hidden] = [true, false];
  for (const side of ["left", "right"]) {
    const episode = view[side];
    byId(side).hidden = !episode;
    byId(side).style.setProperty("--agent", colourOf.get(episode?.agent) ?? "");
    const options = onSameGame(view.left).map((e) => new Option(e.title, e.agent, false, e === episode));
    byId(side).querySelector("select").replaceChildren(...options);
  }
  const questions = questionPlaces();
  const options = questions.map((at) => new Option(traces[0].pages[at].question.text, at));
  byId("questions").replaceChildren(...options);
  byId("questions").hidden = questions.length < 2;
  byId("to-evidence").hidden = !placesOf((page) => page.mark).length;
  byId("to-decision").textContent = questions.length ? "Next question" : "Last decision";
  markCurrent();
  showStep(view.step ?? questions[0] ?? (traces[0].evidence ? lastDecision() : 0), record);
}

function markCurrent() {
  const list = byId("episodes");
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const row = list.children[matching.indexOf(view?.left)];
  if (!row) return;
  row.setAttribute("aria-current", "true");
  const lowest = row.offsetTop + row.offsetHeight - list.clientHeight;
  list.scrollTop = Math.max(lowest, Math.min(list.scrollTop, row.offsetTop));
}

function listEpisodes() {
  const part = byId("filter-game").value.trim().toLowerCase();
  const passes = (episode, name) => ["", episode[name]].includes(byId(`filter-${name}`).value);
  matching = episodes.filter(
    (at) => at.game.toLowerCase().includes(part) && FILTERS.every((name) => passes(at, name)),
  );
  byId("matches").textContent = `${matching.length} of ${counted(episodes.length, "episode")}`;
  byId("episodes").replaceChildren();
  for (const episode of matching) {
    const cells = [gameTitle(episode), episode.title].map((text) => element("span", "", text));
    const row = element("a", "", ...cells, element("span", episode.outcome, outcome(episode)));
    row.href = address({ left: episode, step: null });
    row.addEventListener("click", async (event) => {
      event.preventDefault();
      await show(viewOf(episode));
      byId("stage").scrollIntoView();
    });
    byId("episodes").append(row);
  }
  markCurrent();
}

function moveEpisode(by) {
  const episode = matching[matching.indexOf(view.left) + by];
  if (episode) show(viewOf(episode));
}

function toNext(places) {
  if (places.length) showStep(places.find((at) => at > view.step) ?? places[0]);
}

// Among many questions, only the statements of the one that was shown last.
function toMarked(mark) {
  const question = traces[0].pages[byId("questions").value]?.question;
  if (!question || traces[0].evidence) return toNext(placesOf((page) => page.mark === mark));
  const steps = (mark === "evidence" ? question.facts : question.outdated).map((at) => at.step);
  toNext(placesOf((page) => steps.includes(page.number)));
}

const KEYS = {
  ArrowLeft: () => showStep(view.step - 1),
  ArrowRight: () => showStep(view.step + 1),
  e: () => toMarked("evidence"),
  o: () => toMarked("outdated"),
  d: () => toNext(questionPlaces().length ? questionPlaces() : [lastDecision()]),
  j: () => moveEpisode(1),
  k: () => moveEpisode(-1),
  p() {
    promptsOpen = !promptsOpen;
    for (const prompt of document.querySelectorAll(".prompt")) prompt.open = promptsOpen;
  },
};

async function followAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const wanted = viewIn(fields);
  await show(wanted ?? viewOf(episodes[0]), null);
  const absent = !wanted && fields.has("game");
  byId("stage").hidden = absent;
  if (absent) {
    const episode = [fields.get("left"), fields.get("game")].filter(Boolean).join(" on ");
    const message = `This report does not hold ${episode}. If the run has it, add it with `;
    byId("absent").replaceChildren(message, reportCommand(fields.get("game")));
    byId("absent").hidden = false;
  }
  if (fields.has("game")) byId(fields.get("section") ?? (absent ? "absent" : "stage"))?.scrollIntoView();
}

for (const name of FILTERS) {
  const titles = { agent: (at) => at.title, cause: (at) => causes[at.cause] };
  const title = titles[name] ?? ((at) => (name === "outcome" ? words(at.outcome) : at[name]));
  const options = new Map(episodes.filter((at) => at[name]).map((at) => [at[name], title(at)]));
  const select = byId(`filter-${name}`);
  select.append(new Option("any", ""), ...[...options].map(([key, text]) => new Option(text, key)));
  select.addEventListener("input", listEpisodes);
}
byId("filter-game").addEventListener("input", listEpisodes);
for (const side of ["left", "right"]) {
  byId(side).querySelector("select").addEventListener("input", ({ target }) => {
    show({ ...view, [side]: onSameGame(view.left).find((at) => at.agent === target.value) });
  });
}
byId("back").addEventListener("click", KEYS.ArrowLeft);
byId("forward").addEventListener("click", KEYS.ArrowRight);
byId("to-evidence").addEventListener("click", KEYS.e);
byId("to-decision").addEventListener("click", KEYS.d);
byId("slider").addEventListener("input", ({ target }) => showStep(Number(target.value), "replaceState"));
byId("questions").addEventListener("input", ({ target }) => showStep(Number(target.value)));
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    if (!view) return;
    event.preventDefault();
    const section = link.hash.slice(1);
    history.pushState(null, "", address(view, section));
    byId(section).scrollIntoView();
  });
}
document.addEventListener("keydown", (event) => {
  // In the viewer's own lists, up and down choose, and left and right still step.
  const stepping = event.key.startsWith("Arrow") && event.target.matches("#stage select");
  const typing = !stepping && event.target.matches("select, input[type=search], .scroll");
  if (!view || typing || event.altKey || event.ctrlKey || event.metaKey || !KEYS[event.key]) return;
  event.preventDefault();
  KEYS[event.key]();
});
window.addEventListener("hashchange", followAddress);

listEpisodes();
await followAddress();
