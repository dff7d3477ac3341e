// Draws the state: the list, the controls, the question, the two sides, and what lies below them.
const SIDES = ["left", "right"];
const askingName = ({ errand, question }) => (errand ? `Errand ${errand.id}` : `Question ${question.id}`);

function aboutNodes() {
  const { asking, traces } = view;
  const asked = asking?.question;
  return [
    // A probe's question is a step, and its goal says what is asked.
    (!asked?.text || isStep(asking)) && traces[0].goal && line("Goal", traces[0].goal),
    asked?.text &&
      element(
        "p",
        "text asked",
        tag(linkTo(onPage(asking), `${askingName(asking)} (${asked.ability})`)),
        marked(asked.text),
      ),
    asked?.time && line("Asked on", asked.time),
    asked?.answer && line("Answer", [asked.answer, ...(asked.other_answers ?? [])].join(" | ")),
    asked?.rubric && line("Rubric", asked.rubric.join(" | ")),
    asked?.unanswerable && line("Answer", "None: the correct reply is to say so."),
  ];
}

function outdatedNode({ question }) {
  const distinct = new Map(question.outdated.map((passage) => [`${passage.step} ${passage.text}`, passage]));
  const lines = [...distinct.values()].map((passage) => line(stepLink(view.traces[0], passage), passage.text));
  return lines.length && fold("outdated-list", counted(lines.length, "outdated statement"), lines);
}

// A verdict opens on the side that its agent is on, and otherwise on the left.
function verdictLink(reading) {
  const { episode, budget } = reading;
  const [left, right] = view.traces.map((trace) => trace.episode);
  const side = episode === right || (episode.family === right?.family && episode.family !== left.family) ? 1 : 0;
  const fields = onSide(side, episode, budget);
  // Where each budget is an episode of its own, the other side follows to that budget.
  const other = [right, left][side];
  const sibling = onSameGame(left).find(
    (each) => each.family === other?.family && each !== episode && hasBudget(each, budget),
  );
  return linkTo({ ...fields, ...(sibling && { [SIDES[1 - side]]: sibling.agent }), step: null }, verdictNodes(reading));
}

function verdictTable({ question }) {
  const readings = onSameGame(view.traces[0].episode).flatMap((episode) => readingsOf(episode, question.id));
  const budgets = [...new Set(readings.map((reading) => reading.budget))].sort((one, other) => one - other);
  const lines = [...new Set(readings.map((reading) => reading.episode.family))].map((family) => {
    const cells = budgets.map((budget) =>
      readings.find((each) => each.episode.family === family && each.budget === budget),
    );
    return element(
      "tr",
      "",
      element("td", "", family),
      cells.map((reading) => element("td", "", reading && verdictLink(reading))),
    );
  });
  const head = element(
    "tr",
    "",
    ["Agent", ...budgets.map((budget) => counted(budget, "token"))].map((title) => element("th", "", title)),
  );
  return (
    lines.length &&
    element("div", "scroll", element("table", "", element("thead", "", head), element("tbody", "", lines)))
  );
}

// The question before or after the one in hand. With none in hand, before or after the page.
function neighbour(by) {
  const { pages, page, asking } = view;
  const place = pages.indexOf(asking && !isStep(asking) ? asking : page);
  return (by > 0 ? pages.slice(place + 1) : pages.slice(0, place).reverse()).find((each) => each.question);
}

function drawControls() {
  const { pages, page, asking } = view;
  const place = pages.indexOf(page);
  const asked = pages.filter((each) => each.question && !isStep(each));
  const noun = asked[0]?.errand ? "errand" : "question";
  const options = asked.map((each) => new Option(`${each.question.id}: ${each.question.text}`, each.question.id));
  fill(byId("questions"), new Option("Go to…", ""), options).hidden = asked.length < 2;
  Object.assign(byId("slider"), { max: pages.length - 1, value: place });
  byId("back").disabled = place <= 0;
  byId("forward").disabled = place === pages.length - 1;
  byId("to-evidence").hidden = !asking?.question.evidence.length;
  Object.assign(byId("to-previous"), {
    textContent: "Previous",
    ariaLabel: `Previous ${noun}`,
    hidden: !asked.length,
    disabled: !neighbour(-1),
  });
  Object.assign(byId("to-decision"), {
    textContent: asked.length ? `Next ${noun}` : "Last decision",
    disabled: asked.length > 0 && !neighbour(1),
  });
  const name = page && (isStep(page) ? `Step ${page.number} of ${pages.findLast(isStep).number}` : askingName(page));
  fill(byId("link"), name).href = address(here({ section: "stage" }));
  byId("search").value = state.search ?? "";
  const found = foundPages();
  fill(
    byId("found"),
    found && [found.includes(page) && `${found.indexOf(page) + 1} of `, `${figure(found.length)} found`],
  );
}

// Names each fold, and opens those that the state names or that hide what is searched for.
function openFolds() {
  const [open, counts] = [state.open?.split(" ") ?? [], {}];
  for (const node of byId("stage").querySelectorAll("details")) {
    const kind = `${node.closest("[id]").id}-${node.className}`;
    node.dataset.name = `${kind}-${(counts[kind] = (counts[kind] ?? 0) + 1)}`;
    node.open = open.includes(node.dataset.name) || (node.matches(".store") && node.querySelector(".hit") !== null);
  }
}

function drawStage() {
  const { traces, asking } = view;
  const held = onSameGame(traces[0].episode).filter((episode) => episode.pack >= 0);
  byId("game").textContent = gameTitle(traces[0].episode);
  fill(byId("about"), aboutNodes());
  SIDES.forEach((side, place) => {
    const trace = traces[place];
    byId(side).hidden = !trace;
    if (!trace) return;
    byId(side).style.setProperty("--agent", trace.episode.colour);
    fill(
      byId(side).querySelector("select"),
      held.map((each) => new Option(each.title, each.agent, false, each === trace.episode)),
    );
    fill(byId(side).querySelector(".step"), sideNodes(trace));
  });
  fill(byId("below"), asking && [outdatedNode(asking), verdictTable(asking)]);
  drawControls();
  openFolds();
}

// Says whether it drew: it does not if the state has moved on while a game was unpacked.
async function draw() {
  const drawn = state;
  const found = await viewOf(drawn);
  if (drawn !== state) return false;
  view = found;
  drawList(view.rank);
  fill(
    byId("problems"),
    view.problems.map((problem) => element("p", "", problem)),
  );
  byId("shown").hidden = !view.traces;
  if (view.traces) drawStage();
  return true;
}
