// Shows the game that the address names, and turns keys and controls into addresses.
let view = null; // { traces, pages, step, asked }: `step` is a place among the pages.

const onSameGame = ({ game, mode, repeat }) =>
  episodes.filter((at) => at.game === game && at.repeat === Number(repeat ?? 0) && (!mode || at.mode === mode));
const placesOf = (wanted) => view.traces[0].pages.flatMap((page, at) => (wanted(page) ? [at] : []));
const questionPlaces = () => placesOf((page) => page.question);
const lastStep = () => Math.max(1, view.pages.length) - 1;

function lastDecision() {
  const { pages, end } = view.traces[0];
  return Math.max(0, pages.length - (["error", "crashed"].includes(end.status) ? 1 : 2));
}

function sidesIn(fields) {
  const first = episodes.find((at) => at.pack >= 0);
  const game = onSameGame(fields.game === undefined ? (first ?? {}) : fields).filter((at) => at.pack >= 0);
  const left = fields.left ? game.find((at) => at.agent === fields.left) : game[0];
  if (!left) return [];
  const others = game.filter((at) => at !== left && at.mode === left.mode);
  const named = game.find((at) => at.agent === fields.right && at.mode === left.mode);
  const right = named ?? others.find((at) => outcome(at) !== outcome(left)) ?? others[0];
  return right ? [left, right] : [left];
}

// The fields that keep the view as it is, with these changes.
function here(changes = {}) {
  const [left, right] = view.traces.map((trace) => trace.episode);
  const place = { step: view.step, question: view.asked?.id, at: fieldsNow().at };
  return { ...rowFields({ episode: left }), right: right?.agent, ...place, ...changes };
}

function verdictTable(question) {
  const game = onSameGame(view.traces[0].episode);
  const rows = game.map((at) => [at, at.readings.filter((it) => it.question.question === question.id)]);
  const budgets = [...new Set(rows.flatMap(([, own]) => own.map((it) => it.budget)))].sort((a, b) => a - b);
  const titles = ["Agent", ...budgets.map((tokens) => counted(tokens, "token"))];
  const lines = rows.map(([{ agent }, own]) => {
    const cells = budgets.map((at) =>
      element("td", "", linkTo(here({ left: agent, at }), ...verdictNodes(own.find((it) => it.budget === at)))),
    );
    return element("tr", "", element("td", "", agents.get(agent).title), ...cells);
  });
  const head = element("tr", "", ...titles.map((title) => element("th", "", title)));
  return element("div", "scroll", element("table", "", head, ...lines));
}

function aboutNodes(page) {
  const { asked, pages } = view;
  const line = (name, text) => element("p", "text", element("span", "tag", name), text);
  const lines = (name, statements = []) =>
    statements.map(({ step, text }) => {
      const place = pages.findIndex((it) => it.number === step);
      return line(place < 0 ? name : linkTo(here({ step: place }), `${name}, step ${step}`), text);
    });
  const place = pages.findIndex((it) => it.question === asked);
  return [
    view.traces[0].goal && line("Goal", view.traces[0].goal),
    place >= 0 && line(linkTo(here({ step: place }), `Question (${asked.ability})`), asked.text),
    ...lines("Evidence", asked?.facts),
    asked?.other_sets && line("Or", `${counted(asked.other_sets, "other set")} of evidence`),
    asked?.facts.length === 0 && line("Evidence", "None is listed."),
    ...lines("Outdated", asked?.outdated),
    asked?.time && line("Asked on", asked.time),
    asked?.answer && line("Answer", [asked.answer, ...(asked.other_answers ?? [])].join(" | ")),
    asked?.rubric && line("Rubric", asked.rubric.join(" | ")),
    asked?.unanswerable && line("Answer", "None: the correct reply is to say so."),
    page?.question && verdictTable(page.question),
  ].filter(Boolean);
}

function showControls(page) {
  const places = questionPlaces();
  const options = places.map((at) => {
    const { question } = view.pages[at];
    return new Option(question.text, at, false, question === view.asked);
  });
  byId("questions").replaceChildren(...options);
  byId("questions").hidden = places.length < 2;
  byId("to-evidence").hidden = !view.asked?.facts.length;
  byId("to-decision").textContent = places.length ? "Next question" : "Last decision";
  let place = `Step ${view.step} of ${lastStep()}`;
  if (places.length) place = page.question ? `Question ${page.question.id}` : `Step ${page.number}`;
  Object.assign(byId("slider"), { max: lastStep(), value: view.step });
  Object.assign(byId("link"), { href: address(here()), textContent: place });
  byId("back").disabled = view.step === 0;
  byId("forward").disabled = view.step === lastStep();
}

function showGame(traces, fields) {
  // The other agent may have played on after this one's end.
  const pages = [...traces[0].pages, ...(traces[1]?.pages.slice(traces[0].pages.length) ?? [])];
  view = { traces, pages };
  const named = pages.findIndex((page) => page.key === `q${fields.question}`);
  const start = named >= 0 ? named : (questionPlaces()[0] ?? (traces[0].probe ? lastDecision() : 0));
  const step = Number.parseInt(fields.step, 10);
  view.step = Math.max(0, Math.min(Number.isNaN(step) ? start : step, lastStep()));
  const page = pages[view.step];
  view.asked = page?.question ?? pages[start]?.question ?? traces[0].probe;
  const game = onSameGame(traces[0].episode).filter((at) => at.pack >= 0);
  byId("game").textContent = gameTitle(traces[0].episode);
  ["left", "right"].forEach((side, at) => {
    const trace = traces[at];
    byId(side).hidden = !trace;
    if (!trace) return;
    byId(side).style.setProperty("--agent", agents.get(trace.episode.agent).colour);
    const options = game.map((it) => new Option(agents.get(it.agent).title, it.agent, false, it === trace.episode));
    byId(side).querySelector("select").replaceChildren(...options);
    byId(side).querySelector(".step").replaceChildren(...sideNodes(trace, page?.key, view.asked, Number(fields.at)));
  });
  byId("about").replaceChildren(...aboutNodes(page));
  showControls(page);
  showFound();
}

function showAbsent({ game, left }) {
  const command = element("code", "", `twagents report DIR --game '${game}'`);
  const episode = [left, game].filter(Boolean).join(" on ");
  byId("absent").replaceChildren(`This report does not hold ${episode}. If the run has it, add it with `, command);
}

let requests = 0;

async function followAddress() {
  const [request, fields] = [++requests, fieldsNow()];
  applyFilters(fields);
  const sides = sidesIn(fields);
  const traces = await Promise.all(sides.map(traceOf));
  if (request !== requests) return;
  const absent = !sides.length && fields.game !== undefined;
  [view, byId("stage").hidden, byId("absent").hidden] = [null, !sides.length, !absent];
  if (sides.length) showGame(traces, fields);
  else if (absent) showAbsent(fields);
  markCurrent(placeInList(sides[0], fields));
  return fields;
}

async function arrive() {
  const fields = await followAddress();
  const section = fields?.section ?? (fields?.game && "stage");
  if (section) byId(section === "stage" && !view ? "absent" : section)?.scrollIntoView();
}

// With `replace`, Back skips the move: for each letter typed, and each notch of the slider.
function go(changes, replace = false) {
  const wanted = address(changes);
  if (wanted !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", wanted);
  return changes.section ? arrive() : followAddress();
}

function toStep(step, replace = false) {
  view.step = Math.max(0, Math.min(step, lastStep()));
  go(here(), replace);
}

function toNext(places) {
  if (places.length) toStep(places.find((at) => at > view.step) ?? places[0]);
}

function moveInList(by) {
  const row = matching[placeInList(view.traces[0].episode, fieldsNow()) + by];
  if (row) go(rowFields(row));
}

function foundPlaces() {
  const part = byId("search").value.trim().toLowerCase();
  const textOf = (page) => page.question?.text ?? `${page.command ?? ""}\n${page.observation}`;
  return part ? placesOf((page) => textOf(page).toLowerCase().includes(part)) : null;
}

function showFound() {
  const places = foundPlaces();
  const at = places?.indexOf(view.step) + 1;
  byId("found").textContent = places ? `${at ? `${at} of ` : ""}${places.length.toLocaleString("en")} found` : "";
}

const KEYS = {
  ArrowLeft: () => toStep(view.step - 1),
  ArrowRight: () => toStep(view.step + 1),
  e: () => toNext(placesOf((page) => stepMark(page, view.asked) === "evidence")),
  o: () => toNext(placesOf((page) => stepMark(page, view.asked) === "outdated")),
  d: () => toNext(questionPlaces().length ? questionPlaces() : [lastDecision()]),
  j: () => moveInList(1),
  k: () => moveInList(-1),
  "/": () => byId("search").focus(),
  p() {
    promptsOpen = !promptsOpen;
    for (const prompt of document.querySelectorAll(".prompt")) prompt.open = promptsOpen;
  },
};

for (const side of ["left", "right"]) {
  byId(side).querySelector("select").addEventListener("input", ({ target }) => go(here({ [side]: target.value })));
}
byId("back").addEventListener("click", KEYS.ArrowLeft);
byId("forward").addEventListener("click", KEYS.ArrowRight);
byId("to-evidence").addEventListener("click", KEYS.e);
byId("to-decision").addEventListener("click", KEYS.d);
byId("slider").addEventListener("input", ({ target }) => toStep(Number(target.value), true));
byId("questions").addEventListener("input", ({ target }) => toStep(Number(target.value)));
byId("search").addEventListener("input", showFound);
byId("search").addEventListener("keydown", ({ key }) => key === "Enter" && toNext(foundPlaces() ?? []));
for (const link of document.querySelectorAll("a.section")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    go({ section: link.hash.slice(1) });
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
window.addEventListener("hashchange", arrive);

await arrive();
