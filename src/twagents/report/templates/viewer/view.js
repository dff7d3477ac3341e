// Finds what the state names: the episodes, the page, the question and the budget.
//
// A view has `rank`, its place in the list, and `problems`, all that the state names in vain.
// If there is something to show, it also has `traces`, `pages`, `page`, `asking` and `budget`.
// `asking` is the page of the question in hand, which stays while its evidence is visited.
const onSameGame = ({ game, mode, repeat }) =>
  episodes.filter(
    (other) => other.game === game && other.repeat === Number(repeat ?? 0) && (!mode || other.mode === mode),
  );
const hasBudget = (episode, budget) => episode.readings.some((reading) => reading.budget === Number(budget));

async function viewOf(given) {
  const { matching, ofQuestions } = filtered();
  const first = matching.find((row) => row.episode.pack >= 0) ?? matching[0];
  if (!given.game && !first) return { problems: ["Nothing passes these filters."] };
  const fields = given.game ? given : { ...rowFields(first), ...given };
  const left = onSameGame(fields).find((episode) => !fields.left || episode.agent === fields.left);
  if (!left)
    return {
      problems: [`This report has no episode of ${[fields.left, gameTitle(fields)].filter(Boolean).join(" on ")}.`],
    };
  const rankAt = (id, budget) =>
    (ofQuestions && readingsOf(left, id).find((row) => row.budget === budget)?.rank) || left.row.rank;
  if (left.pack < 0) {
    const command = element("code", "", `twagents report DIR --game '${left.game.replaceAll("'", "'\\''")}'`);
    const problem = [`This report does not hold ${left.title} on ${gameTitle(left)}. Add it with `, command];
    return { rank: rankAt(fields.question, Number(fields.at)), problems: [problem] };
  }
  const problems = [];
  const sides = [left, rightOf(left, fields, problems)].filter(Boolean);
  const traces = await Promise.all(sides.map(traceOf));
  const pages = pagesOfBoth(traces);
  const isAsking = (page) => page.question?.id === fields.question || page.parts?.some(isAsking);
  const named = fields.question ? pages.find(isAsking) : null;
  if (fields.question && !named) {
    const start = linkTo(rowFields(left.row), "Open the game at its start.");
    return { rank: left.row.rank, problems: [[`${gameTitle(left)} has no question “${fields.question}”. `, start]] };
  }
  const step = pages.find((page) => isStep(page) && String(page.number) === fields.step);
  if (fields.step && !step) problems.push(`Neither agent has a step ${fields.step} in this game.`);
  const page = step ?? named ?? pages.find((each) => each.question) ?? pages[0];
  const asking = page?.question ? page : (named ?? pages.find((each) => each.question && isStep(each)));
  const budgets = left.readings.map((reading) => reading.budget);
  const budget = budgets.includes(Number(fields.at)) ? Number(fields.at) : Math.max(...new Set(budgets), 0);
  if (fields.at && budget && !sides.some((side) => hasBudget(side, fields.at))) {
    problems.push(`Nothing was asked at a budget of ${fields.at} tokens.`);
  }
  // Among steps, the place in a list of questions is just before the next one.
  const coming = asking ?? pages.slice(pages.indexOf(page)).find((each) => each.question);
  const rank = rankAt(coming?.question.id, budget) - (ofQuestions && !asking ? 0.5 : 0);
  return { rank, problems, traces, pages, page, asking, budget };
}

// `right` may name a family: its episode at the same budget is then meant.
function rightOf(left, { right, at }, problems) {
  const all = onSameGame(left).filter((episode) => episode.pack >= 0);
  const isNamed = (episode) => [episode.agent, episode.family].includes(right);
  if (right && !all.some(isNamed)) problems.push(`This report does not hold ${right} on this game.`);
  const others = all.filter((episode) => episode !== left);
  const fair = others.filter((episode) => hasBudget(episode, at ?? left.readings[0]?.budget));
  const choices = fair.length ? fair : others;
  return (
    others.find((episode) => episode.agent === right) ??
    choices.find(isNamed) ??
    choices.find((episode) => outcome(episode) !== outcome(left)) ??
    choices[0]
  );
}

// The other agent may have played on after this one's end.
function pagesOfBoth([left, right]) {
  if (!right || left.episode.errands) return left.pages;
  const last = left.pages.length ? right.pages.indexOf(counterpart(left.pages.at(-1), right)) : -1;
  return last < 0 && left.pages.length ? left.pages : [...left.pages, ...right.pages.slice(last + 1)];
}

let view = { problems: [] };

// The fields that name the view as it is, with these changes.
function here(changes = {}) {
  const [left, right] = view.traces.map((trace) => trace.episode);
  const place = { question: view.asking?.question.id, at: view.budget || null, step: view.page?.number };
  return { ...rowFields(left.row), right: right?.agent, ...place, ...changes };
}

const onPage = (page) => here({ step: page.number, ...(page.question && { question: page.question.id }) });

// Puts an episode on one side, 0 or 1. One that is on the other side changes places.
function onSide(side, episode, budget = view.budget) {
  const sides = view.traces.map((trace) => trace.episode);
  if (sides[1 - side] === episode) sides.reverse();
  else sides[side] = episode;
  // On errands, a step's number means another step for another agent.
  const step = sides[0] !== view.traces[0].episode && sides[0].errands ? null : view.page?.number;
  const at = sides.some((each) => hasBudget(each, budget)) ? budget : null;
  return here({ left: sides[0].agent, right: sides[1]?.agent, at, step });
}
