// Lays a trace out as pages: one for each step, question and errand, with the events after it.
function pagesOf({ steps, events, probe, end }, pack) {
  const pages = [];
  const early = [];
  const visits = new Map();
  let [next, asking] = [0, null];
  const addEvents = (played) => {
    for (; events[next]?.[0] === played; next++) {
      const event = events[next][1];
      if (event.event === "question")
        pages.push((asking = { question: questionOf(pack.questions[event.number]), events: [] }));
      else if (event.event === "errand") gatherErrand(event, pages);
      // In free play, an errand is answered after its last step.
      else if (event.event === "answer" && asking) asking.events.push(event);
      else (pages.at(-1)?.events ?? early).push(event);
    }
  };
  addEvents(0);
  numbers(steps).forEach((packed, played) => {
    const [number, command, observation, by, invalid, time, role, session] = pack.steps[packed];
    const inSession = visits.set(session, (visits.get(session) ?? 0) + 1).get(session);
    pages.push({ number, command, observation, by, invalid, time, role, session, inSession, events: early.splice(0) });
    addEvents(played + 1);
  });
  // A probe's question is its last decision, and so is a step too.
  if (probe && pages.length && !asking) {
    pages[Math.max(0, pages.length - (["error", "crashed"].includes(end.status) ? 1 : 2))].question = questionOf(probe);
  }
  return pages;
}

const isStep = (page) => page.number !== undefined;

// Takes an errand's choices out of the pages, and puts one page for it all before its steps.
function gatherErrand(errand, pages) {
  const isChoice = (page) => page.question?.id.startsWith(`${errand.id}.`);
  let first = pages.length;
  for (let steps = 0; first && (steps < errand.steps || isChoice(pages[first - 1]));) steps += isStep(pages[--first]);
  const parts = pages.splice(first);
  const choices = parts.filter(isChoice).map((page) => page.question);
  const ofAll = (name) => choices.flatMap((choice) => choice[name]);
  const passages = { sets: [], evidence: ofAll("evidence"), outdated: ofAll("outdated") };
  const question = { id: errand.id, text: errand.goal, ability: errand.kind, ...passages };
  pages.push({ question, errand, parts, events: [] }, ...parts.filter(isStep));
}

// After an errand the agents' steps have other numbers, but the same places in their sessions.
const keysOf = (page) =>
  [
    page.session && `session ${page.session} ${page.inSession}`,
    isStep(page) && `step ${page.number}`,
    page.question && `question ${page.question.id}`,
  ].filter(Boolean);

function pageByKey(trace, key) {
  trace.byKey ??= new Map(trace.pages.flatMap((page) => keysOf(page).map((own) => [own, page])));
  return trace.byKey.get(key);
}

// The same page in another agent's trace, if it has it.
function counterpart(page, trace) {
  const [best, second] = keysOf(page);
  return pageByKey(trace, page.session && !trace.episode.errands ? second : best);
}
