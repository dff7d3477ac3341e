// The filters, and the list of the episodes, or of the questions and errands, that pass them.
const ROWS_AT_ONCE = 200;
const gameTitle = ({ game, repeat }) => (Number(repeat) ? `${game}, repeat ${repeat}` : game);

// Every row that a list can have. Its rank says where any position lies in any list.
const rows = episodes.flatMap((episode) => [
  (episode.row = { episode, cause: episode.cause }),
  ...episode.readings.filter((reading) => reading.question.kind !== "choice"),
]);
rows.forEach((row, rank) => (row.rank = rank));

function outcome(episode) {
  const cause = episode.cause !== episode.outcome && index.causes[episode.cause];
  const budget = Math.max(...new Set(episode.readings.map((reading) => reading.budget)));
  const read = episode.readings.filter((reading) => reading.budget === budget && reading.verdict);
  let result = words(episode.outcome);
  if (episode.outcome === "finished" && episode.errands) result = episode.errands;
  else if (episode.outcome === "finished" && read.length) {
    const count = (verdict) => read.filter((reading) => reading.verdict === verdict).length;
    result = `${figure(count("recalled"))} of ${figure(read.length)} recalled at ${counted(budget, "token")}`;
    if (count("unknown")) result += `, ${figure(count("unknown"))} unknown`;
  }
  return cause ? `${result}: ${cause}` : result;
}

const verdictNodes = (reading) => [reading?.verdict, reading?.answer].map(verdictNode);

// For each filter, the values under which a row is found.
const OF_ANY_ROW = {
  agent: ({ episode }) => [episode.family, episode.agent],
  suite: ({ episode }) => [episode.suite],
  outcome: ({ episode }) => [episode.outcome],
  cause: (row) => [row.cause],
};
const OF_QUESTIONS = {
  ability: (row) => [row.question.ability],
  wording: (row) => [row.question.reworded ? "reworded" : "not reworded"],
  budget: (row) => [String(row.budget)],
  verdict: (row) => [row.verdict, row.answer],
};
const FILTERS = ["list", ...Object.keys({ ...OF_ANY_ROW, ...OF_QUESTIONS }), "find"];

let list = {};

// The rows that pass the state's filters, and how many rows of their kind there are.
function filtered() {
  const key = JSON.stringify([...FILTERS, "games"].map((name) => state[name]));
  if (key === list.key) return list;
  const ofQuestions = state.list === "questions";
  const filters = Object.entries({ ...OF_ANY_ROW, ...(ofQuestions && OF_QUESTIONS) }).filter(([name]) => state[name]);
  const games = state.games && new Set(index.sets[state.games]);
  const part = (state.find ?? "").trim().toLowerCase();
  const all = rows.filter((row) => Boolean(row.question) === ofQuestions);
  const matching = all.filter(
    (row) =>
      filters.every(([name, values]) => values(row).includes(state[name])) &&
      (!games || games.has(row.episode.game)) &&
      [row.episode.game, row.question?.text].some((text) => text?.toLowerCase().includes(part)),
  );
  return (list = { key, ofQuestions, games, matching, total: all.length });
}

const rowFields = ({ episode: { game, mode, repeat, agent }, question, budget }) => ({
  ...NOWHERE,
  ...{ game, mode, repeat: repeat || null, left: agent, question: question?.question, at: budget },
});

function rowNode(row) {
  const { episode, question } = row;
  const cause = index.causes[row.cause];
  const agent = question ? `${episode.family}, ${counted(row.budget, "token")}` : episode.title;
  const result = question
    ? element("div", "", verdictNodes(row), cause && cause !== row.verdict && `(${cause})`)
    : element("div", episode.outcome, outcome(episode));
  const source = element("div", "quiet", `${agent} · ${question ? gameTitle(episode) : episode.mode}`);
  return linkTo(rowFields(row), element("div", "", question?.text ?? gameTitle(episode)), source, result);
}

// Lists the rows around the one of that rank, and marks it.
function drawList(rank) {
  const { matching, ofQuestions, games, total } = list;
  for (const name of FILTERS) byId(`filter-${name}`).value = state[name] ?? "";
  for (const name of Object.keys(OF_QUESTIONS)) byId(`filter-${name}`).parentNode.hidden = !ofQuestions;
  const clear = Object.fromEntries([...FILTERS.slice(1), "games"].map((name) => [name, null]));
  fill(
    byId("matches"),
    `${figure(matching.length)} of ${counted(total, ofQuestions ? "row" : "episode")}`,
    ofQuestions && ", one for each agent, budget and question or errand",
    games && `, among ${counted(games.size, "game")}`,
    matching.length < total && [". ", linkTo({ ...clear, section: "traces" }, "Clear the filters")],
  );
  const near = Math.max(
    0,
    matching.findLastIndex((row) => row.rank <= rank),
  );
  const first = near - (near % ROWS_AT_ONCE);
  const box = byId("episodes");
  if (list.first !== first) fill(box, matching.slice(first, first + ROWS_AT_ONCE).map(rowNode));
  list.first = first;
  const others = { "Earlier rows": matching[first - 1], "Later rows": matching[first + ROWS_AT_ONCE] };
  fill(
    byId("more"),
    Object.entries(others).map(([text, row]) => row && linkTo({ ...rowFields(row), section: "traces" }, text)),
  );
  [...box.children].forEach((node, place) => {
    // The list is one stop of the Tab key, and the arrows move within it.
    node.tabIndex = first + place === near ? 0 : -1;
    node.ariaCurrent = matching[first + place].rank === rank ? "true" : null;
  });
  const node = box.children[near - first];
  if (node)
    box.scrollTop = Math.max(
      node.offsetTop + node.offsetHeight - box.clientHeight,
      Math.min(box.scrollTop, node.offsetTop),
    );
}

const TITLES = { agent: (name) => agents.get(name)?.title, cause: (name) => index.causes[name], outcome: words };
for (const [own, filters] of [
  [rows, OF_ANY_ROW],
  [rows.filter((row) => row.question), OF_QUESTIONS],
]) {
  for (const [name, values] of Object.entries(filters)) {
    const found = [...new Set(own.flatMap(values))].filter(Boolean);
    fill(
      byId(`filter-${name}`),
      new Option("any", ""),
      found.map((value) => new Option(TITLES[name]?.(value) ?? value, value)),
    );
  }
}
byId("filter-list").parentNode.hidden = rows.length === episodes.length;
