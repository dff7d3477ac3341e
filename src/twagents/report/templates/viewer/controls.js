// Turns links, keys and controls into states, and keeps what they lead to in sight and in focus.
let isHeld = false; // A key or the slider. Browsers limit how often the address may change.

function reveal(id, always) {
  const node = byId(id);
  const top = node?.getBoundingClientRect().top;
  if (always || top < 0 || top > innerHeight / 2) node?.scrollIntoView();
}

function revealHit() {
  const hits = [...byId("stage").querySelectorAll(".hit")];
  hits.find((hit) => !hit.closest("details:not([open])"))?.scrollIntoView({ block: "nearest" });
}

// After a link, a reload or a typed address.
async function arrive() {
  if (!(await draw())) return;
  const id = state.section ?? (state.game && "stage");
  if (!byId(id)) return;
  reveal(id, true);
  if (id === "stage") revealHit();
  Object.assign(byId(id), { tabIndex: -1 }).focus({ preventScroll: true });
}

function follow(fields) {
  const before = address();
  state = fields;
  if (address() !== before) addToHistory();
  return arrive();
}

// A move in the stage. Only the first adds to the history, so that Back leads to the list.
async function move(changes) {
  const isFirst = state.section !== "stage";
  change({ ...changes, section: "stage" });
  if (isFirst) addToHistory();
  else if (!isHeld) saveAddress();
  if (!(await draw())) return;
  reveal("stage");
  const focused = document.activeElement;
  if (!byId("stage").contains(focused) || focused.disabled || focused.hidden)
    byId("stage").focus({ preventScroll: true });
}

// Changes the state where the reader is.
function adjust(changes) {
  change(changes);
  saveAddress();
  return draw();
}

const toPage = (page) => page && move(onPage(page));
const stepBy = (by) => toPage(view.pages[view.pages.indexOf(view.page) + by]);
// A jump to anywhere leaves the question in hand behind.
const jumpTo = (page) => page && move(here({ step: page.number, question: page.question?.id }));

// The one of these pages after the page on show, or before it, and round again at the end.
function following(pages, by = 1) {
  const place = view.pages.indexOf(view.page);
  const wanted = new Set(pages);
  const round = [...view.pages.slice(place + 1), ...view.pages.slice(0, Math.max(0, place))];
  return (by > 0 ? round : round.reverse()).find((page) => wanted.has(page)) ?? pages[0];
}

const toMarked = (mark) =>
  toPage(following(view.pages.filter((page) => stepMark(page, view.asking?.question) === mark)));

function toDecision() {
  const { pages, end } = view.traces[0];
  if (pages.some((page) => page.question))
    return toPage(neighbour(1) ?? pages.find((page) => page.question && isStep(page)));
  return toPage(pages.at(["error", "crashed"].includes(end.status) ? -1 : -2));
}

// The agent on the right stays, at the budget of the row.
const rowChanges = (fields) => ({
  ...fields,
  right: fields.at ? (agents.get(state.right)?.family ?? state.right) : state.right,
});

function nextRow(by) {
  const rank = view.rank ?? -1;
  const row =
    by > 0 ? list.matching.find((each) => each.rank > rank) : list.matching.findLast((each) => each.rank < rank);
  return row && rowChanges(rowFields(row));
}

const moveInList = (by) => nextRow(by) && move(nextRow(by));

function withFolds(folds, open) {
  const names = new Set(state.open?.split(" "));
  for (const node of folds) names[open ? "add" : "delete"](node.dataset.name);
  return { open: [...names].join(" ") };
}

function togglePrompts() {
  const prompts = [...byId("stage").querySelectorAll(".prompt, .decision")];
  adjust(
    withFolds(
      prompts,
      prompts.some((node) => !node.open),
    ),
  );
}

const IN_THE_LIST = { j: () => moveInList(1), k: () => moveInList(-1) };
const IN_A_GAME = {
  ArrowLeft: () => stepBy(-1),
  ArrowRight: () => stepBy(1),
  e: () => toMarked("evidence"),
  o: () => toMarked("outdated"),
  q: () => toPage(view.asking),
  a: () => toPage(neighbour(-1)),
  d: toDecision,
  p: togglePrompts,
  "/": () => byId("search").select(),
};

async function selectRow(by) {
  if (nextRow(by)) await adjust({ ...nextRow(by), section: "traces" });
  byId("episodes").querySelector("[aria-current]")?.focus();
}

function actionOf({ key, target, shiftKey }) {
  if (target.matches("#traces input, #traces select") && key === "Escape") return () => byId("stage").focus();
  if (target === byId("search"))
    return key === "Enter" && (() => jumpTo(following(foundPages() ?? [], shiftKey ? -1 : 1))?.then(revealHit));
  if (target === byId("filter-find"))
    return key === "Enter" && (() => view.traces && follow(stateIn(address(here({ section: "stage" })))));
  // In the stage's own lists, up and down choose, and left and right still step.
  const isStepping = key.startsWith("Arrow") && target.matches("#stage select");
  if (!isStepping && target.matches("select, .scroll")) return null;
  if (key === "f") return () => (reveal("traces"), byId("filter-find").select());
  const { top, bottom } = byId("traces").getBoundingClientRect();
  if (top > innerHeight || bottom < 0) return null;
  const by = target.closest("#episodes") && { ArrowDown: 1, ArrowUp: -1 }[key];
  return by ? () => selectRow(by) : (IN_THE_LIST[key] ?? (view.traces && IN_A_GAME[key]));
}

function release() {
  if (isHeld) saveAddress();
  isHeld = false;
}

document.addEventListener("keydown", (event) => {
  const action = !event.altKey && !event.ctrlKey && !event.metaKey && actionOf(event);
  if (!action) return;
  event.preventDefault();
  isHeld = event.repeat;
  action();
});
document.addEventListener("keyup", release);

document.addEventListener("click", (event) => {
  const fold = event.target.closest("#stage summary")?.parentNode;
  if (fold) {
    change(withFolds([fold], !fold.open));
    return saveAddress();
  }
  const link = event.target.closest('a.section, a[href^="#"][href*="="]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.matches(".budget")) return move(link.changes);
  if (link.matches(".section")) return follow({ ...state, section: link.hash.slice(1) });
  const changes = link.closest("#episodes") ? rowChanges(link.changes) : link.changes;
  follow(stateIn(changes ? address({ section: "stage", ...changes }) : link.hash));
});

const on = (id, type, action) => byId(id).addEventListener(type, ({ target }) => action(target.value));
for (const [id, key] of Object.entries({
  back: "ArrowLeft",
  forward: "ArrowRight",
  "to-evidence": "e",
  "to-previous": "a",
  "to-decision": "d",
})) {
  on(id, "click", IN_A_GAME[key]);
}
for (const name of FILTERS)
  on(`filter-${name}`, "input", (value) => adjust({ ...NOWHERE, right: null, [name]: value, section: "traces" }));
SIDES.forEach((side, place) =>
  on(side, "input", (agent) =>
    move(
      onSide(
        place,
        onSameGame(view.traces[0].episode).find((each) => each.agent === agent),
      ),
    ),
  ),
);
on("questions", "input", (id) => id && move(here({ question: id, step: null })));
on("search", "input", (search) => adjust({ search }));
on("slider", "input", (place) => {
  isHeld = true;
  jumpTo(view.pages[place]);
});
on("slider", "change", release);

// Also for an address that was typed while the page was loading.
function start() {
  state = stateIn(location.hash);
  history.replaceState({ entry: entry() }, "");
  return arrive();
}

// An entry that has been here before gets its place on the page back from the browser.
window.addEventListener("popstate", async (event) => {
  if (!event.state) return start();
  state = stateIn(location.hash);
  if (await draw()) focusedAt[entry()]?.focus({ preventScroll: true });
});

await start();
