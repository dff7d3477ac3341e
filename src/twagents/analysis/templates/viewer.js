// Everything from a trace enters the page as a text node, never as markup.
const byId = (id) => document.getElementById(id);
const { episodes, causes, colours } = JSON.parse(byId("data").textContent);
const colourOf = new Map(colours);
const FILTERS = ["agent", "suite", "outcome", "cause"];
const MARKS = { evidence: "evidence", outdated: "outdated", unsure: "may be the evidence" };

let view = null; // { left, right, step }: two episodes of one game, and a place in them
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
  words(at.outcome) + (at.cause && at.cause !== at.outcome ? `: ${causes[at.cause]}` : "");
const onSameGame = (at) => episodes.filter((e) => e.game === at.game && e.repeat === at.repeat);

function unpack(episode) {
  const bytes = Uint8Array.from(atob(episode.packed), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function address({ left, right, step }) {
  const fields = { game: left.game, repeat: left.repeat, left: left.agent };
  if (right) fields.right = right.agent;
  if (step !== null) fields.step = step;
  return `#${new URLSearchParams(fields)}`;
}

function viewOf(left) {
  const others = onSameGame(left).filter((other) => other !== left);
  const kept = others.find((other) => other.agent === view?.right?.agent);
  const right = kept ?? others.find((other) => other.outcome !== left.outcome) ?? others[0];
  return { left, right, step: null };
}

function viewInAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const game = onSameGame({ game: fields.get("game"), repeat: Number(fields.get("repeat")) });
  const [left, right] = ["left", "right"].map((s) => game.find((e) => e.agent === fields.get(s)));
  const step = Number.parseInt(fields.get("step"), 10);
  return left && { left, right, step: Number.isNaN(step) ? null : step };
}

function highlighted(text, mark, evidence) {
  const facts = (mark === "outdated" ? evidence?.outdated : mark && evidence?.facts) || [];
  const pattern = (term) => term.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/\s+/g, "\\s+");
  const whole = facts.map((fact) => pattern(fact.text));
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

const EVENTS = {
  recall(event, evidence) {
    const source = event.source === "recall" ? "" : ` by ${event.source}`;
    const dropped = event.dropped ? `; ${event.dropped} more did not fit` : "";
    const size = `${counted(event.items.length, "item")}, ${counted(event.tokens, "token")}`;
    const query = element("details", "", element("summary", "", "Query"), element("pre", "", event.query));
    return [
      heading(`Recalled${source}: ${size}${dropped}`),
      ...event.items.map((item) => itemNode(item, evidence)),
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
    return [element("details", "", element("summary", "", title), ...items)];
  },
  note: (event) => [heading(`Note: ${event.name}`), element("pre", "", JSON.stringify(event.data))],
  remember: () => [],
};

function stepNodes(episode, trace) {
  const { steps, end, evidence } = trace;
  const [step, next] = [steps[view.step], steps[view.step + 1]];
  const score = end.max_score ? ` · score ${end.score} of ${end.max_score}` : "";
  const nodes = [element("p", episode.outcome, outcome(episode) + score)];
  if (step) {
    const after = step.command === null ? "" : ` after “${step.command}”`;
    const invalid = step.invalid ? ", an invalid command" : "";
    nodes.push(heading(`Step ${step.number}: observation${after}${invalid}`));
    nodes.push(itemNode({ text: step.observation, mark: step.mark }, evidence));
    nodes.push(...step.events.flatMap((event) => EVENTS[event.event](event, evidence)));
  }
  if (next?.command != null) {
    nodes.push(heading(`The ${next.by}'s next command`), element("pre", "command", next.command));
  } else if (!next) {
    nodes.push(element("p", "quiet", step ? "The episode ends here." : "The episode has ended."));
    if (end.reason) nodes.push(element("pre", "failed", end.reason));
  }
  return nodes.filter((node) => node !== null);
}

const lastStep = () => Math.max(1, ...traces.map((trace) => trace?.steps.length ?? 0)) - 1;
const evidenceSteps = () => traces[0].steps.flatMap((step, at) => (step.mark ? [at] : []));

function lastDecision() {
  const { steps, end } = traces[0];
  const broken = ["error", "crashed"].includes(end.status);
  return Math.max(0, steps.length - (broken ? 1 : 2));
}

function showStep(step, remember = true) {
  view.step = Math.max(0, Math.min(step, lastStep()));
  ["left", "right"].forEach((side, at) => {
    const nodes = view[side] ? stepNodes(view[side], traces[at]) : [];
    byId(side).querySelector(".step").replaceChildren(...nodes);
  });
  Object.assign(byId("slider"), { max: lastStep(), value: view.step });
  Object.assign(byId("link"), { href: address(view), textContent: `Step ${view.step} of ${lastStep()}` });
  byId("back").disabled = view.step === 0;
  byId("forward").disabled = view.step === lastStep();
  if (remember) history.replaceState(null, "", address(view));
}

let requests = 0;

async function show(wanted, remember = true) {
  const request = ++requests;
  const unpacked = await Promise.all([wanted.left, wanted.right].map((at) => at && unpack(at)));
  if (request !== requests) return;
  [view, traces] = [wanted, unpacked];
  const { goal, evidence } = traces[0];
  const fact = (name, text) => element("p", "text", element("span", "tag", name), text);
  byId("game").textContent = gameTitle(view.left);
  byId("about").replaceChildren(
    ...(goal ? [fact("Goal", goal)] : []),
    ...(evidence?.facts.map((each) => fact("Evidence", each.text)) ?? []),
    ...(evidence ? [fact("Answer", evidence.answer)] : []),
  );
  for (const side of ["left", "right"]) {
    const episode = view[side];
    byId(side).hidden = !episode;
    byId(side).style.setProperty("--agent", colourOf.get(episode?.agent) ?? "");
    const options = onSameGame(view.left).map((e) => new Option(e.title, e.agent, false, e === episode));
    byId(side).querySelector("select").replaceChildren(...options);
  }
  byId("to-evidence").hidden = !evidenceSteps().length;
  markCurrent();
  showStep(view.step ?? (evidence ? lastDecision() : 0), remember);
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
  const part = byId("filter-game").value.toLowerCase();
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
    row.addEventListener("click", (event) => {
      event.preventDefault();
      show(viewOf(episode));
    });
    byId("episodes").append(row);
  }
  markCurrent();
}

function moveEpisode(by) {
  const episode = matching[matching.indexOf(view.left) + by];
  if (episode) show(viewOf(episode));
}

function toEvidence() {
  const steps = evidenceSteps();
  if (steps.length) showStep(steps.find((at) => at > view.step) ?? steps[0]);
}

const KEYS = {
  ArrowLeft: () => showStep(view.step - 1),
  ArrowRight: () => showStep(view.step + 1),
  e: toEvidence,
  d: () => showStep(lastDecision()),
  j: () => moveEpisode(1),
  k: () => moveEpisode(-1),
  p() {
    promptsOpen = !promptsOpen;
    for (const prompt of document.querySelectorAll(".prompt")) prompt.open = promptsOpen;
  },
};

async function followAddress() {
  const wanted = viewInAddress();
  if (!wanted) return false;
  await show(wanted);
  byId("stage").scrollIntoView();
  return true;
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
byId("slider").addEventListener("input", ({ target }) => showStep(Number(target.value)));
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("select, input[type=search], .scroll");
  if (!view || typing || event.altKey || event.ctrlKey || event.metaKey || !KEYS[event.key]) return;
  event.preventDefault();
  KEYS[event.key]();
});
window.addEventListener("hashchange", followAddress);

listEpisodes();
if (!(await followAddress())) await show(viewOf(episodes[0]), false);
