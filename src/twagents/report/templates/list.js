// The filters, and the list of episodes or questions that pass them.
const ROWS_AT_ONCE = 200;
const gameTitle = (at) => (at.repeat ? `${at.game}, repeat ${at.repeat}` : at.game);
const wording = (question) => (question.reworded ? "reworded" : "not reworded");

function outcome(episode) {
  const cause = episode.cause && episode.cause !== episode.outcome && index.causes[episode.cause];
  const budget = Math.max(...new Set(episode.readings.map((at) => at.budget)));
  const read = episode.readings.filter((at) => at.budget === budget && at.verdict);
  let result = words(episode.outcome);
  if (episode.outcome === "finished" && episode.errands) result = episode.errands;
  else if (episode.outcome === "finished" && read.length) {
    const found = read.filter((at) => at.verdict === "recalled").length.toLocaleString("en");
    result = `${found} of ${read.length.toLocaleString("en")} recalled at ${counted(budget, "token")}`;
  }
  return cause ? `${result}: ${cause}` : result;
}

// For each filter, the values under which an episode or a reading of a question is found.
const OF_EPISODES = {
  agent: (at) => [at.agent, agents.get(at.agent).family],
  suite: (at) => [at.suite],
  outcome: (at) => [at.outcome],
};
const OF_READINGS = {
  ability: (at) => [at.question.ability],
  wording: (at) => [wording(at.question)],
  budget: (at) => [String(at.budget)],
  verdict: (at) => [at.verdict, at.answer],
};
// An episode and a reading each have a cause of their own.
const OF_BOTH = { cause: (at) => [at.cause] };
const FILTERS = ["list", ...Object.keys({ ...OF_EPISODES, ...OF_BOTH, ...OF_READINGS }), "find"];

let matching = [];
let listedFor = null;

const passes = (row, filters, fields) =>
  Object.entries(filters).every(([name, values]) => !fields[name] || values(row).includes(fields[name]));

function applyFilters(fields) {
  const key = JSON.stringify([...FILTERS, "games"].map((name) => fields[name]));
  if (key === listedFor) return;
  listedFor = key;
  for (const name of FILTERS) byId(`filter-${name}`).value = fields[name] ?? "";
  const ofQuestions = fields.list === "questions";
  for (const name of Object.keys(OF_READINGS)) byId(`filter-${name}`).parentNode.hidden = !ofQuestions;
  const games = fields.games && new Set(index.sets[fields.games]);
  const part = (fields.find ?? "").trim().toLowerCase();
  const has = (text) => text.toLowerCase().includes(part);
  const own = episodes.filter((at) => passes(at, OF_EPISODES, fields) && (!games || games.has(at.game)));
  matching = ofQuestions
    ? own.flatMap((episode) =>
        episode.readings.filter(
          (at) => passes(at, { ...OF_READINGS, ...OF_BOTH }, fields) && (has(episode.game) || has(at.question.text)),
        ),
      )
    : own.filter((at) => passes(at, OF_BOTH, fields) && has(at.game)).map((episode) => ({ episode }));
  const whole = ofQuestions ? counted(readings.length, "row") : counted(episodes.length, "episode");
  const count = `${matching.length.toLocaleString("en")} of ${whole}`;
  const each = ofQuestions ? ", one for each agent, question and budget" : "";
  const among = games ? [`, among ${counted(games.size, "game")}. `, linkTo({ games: null }, "All games")] : [];
  byId("matches").replaceChildren(count + each, ...among);
  byId("episodes").replaceChildren();
  listMore();
}

function listMore() {
  const list = byId("episodes");
  for (const row of matching.slice(list.children.length, list.children.length + ROWS_AT_ONCE)) {
    const { episode, question } = row;
    const agent = agents.get(episode.agent).title;
    const texts = question
      ? [`${gameTitle(episode)}: ${question.text}`, `${agent}, ${counted(row.budget, "token")}`]
      : [gameTitle(episode), agent];
    const result = question
      ? element("span", "", ...verdictNodes(row), index.causes[row.cause] ?? "")
      : element("span", episode.outcome, outcome(episode));
    const link = linkTo(rowFields(row), ...texts.map((text) => element("span", "", text)), result);
    link.addEventListener("click", (event) => {
      event.preventDefault();
      go({ ...rowFields(row), section: "stage" });
    });
    list.append(link);
  }
  byId("more").hidden = list.children.length === matching.length;
}

const rowFields = ({ episode, question, budget }) => ({
  game: episode.game,
  mode: episode.mode,
  repeat: episode.repeat,
  left: episode.agent,
  step: null,
  question: question?.question,
  at: budget,
});

function placeInList(episode, fields) {
  const isShown = ({ question, budget }) =>
    !question || (question.question === (fields.question ?? "") && String(budget) === fields.at);
  return matching.findIndex((row) => row.episode === episode && isShown(row));
}

function markCurrent(place) {
  const list = byId("episodes");
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const row = list.children[place];
  if (!row) return;
  row.setAttribute("aria-current", "true");
  const lowest = row.offsetTop + row.offsetHeight - list.clientHeight;
  list.scrollTop = Math.max(lowest, Math.min(list.scrollTop, row.offsetTop));
}

const TITLES = {
  agent: (name) => agents.get(name)?.title ?? name,
  cause: (name) => index.causes[name],
  outcome: words,
};
for (const [rows, filters] of [[episodes, OF_EPISODES], [readings, OF_READINGS], [[...episodes, ...readings], OF_BOTH]]) {
  for (const [name, values] of Object.entries(filters)) {
    const found = [...new Set(rows.flatMap(values))].filter(Boolean);
    const options = found.map((value) => new Option(TITLES[name]?.(value) ?? value, value));
    byId(`filter-${name}`).append(new Option("any", ""), ...options);
  }
}
byId("filter-list").parentNode.hidden = !readings.length;
for (const name of FILTERS) {
  byId(`filter-${name}`).addEventListener("input", ({ target }) => go({ [name]: target.value }, true));
}
byId("more").addEventListener("click", listMore);
