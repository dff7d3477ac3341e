// Reads what viewer.py and packing.py wrote.
function unpacked(node) {
  const text = atob(node.textContent);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function rowsOf(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, at) => Object.fromEntries(names.map((n) => [n, columns[n][at]])));
}

const index = await unpacked(byId("index"));
const agents = new Map(index.agents.map((agent, place) => [agent.name, { ...agent, place }]));
const episodes = rowsOf(index.episodes).map((row) => ({ ...row, readings: [] }));
const questions = rowsOf(index.questions);
const readings = rowsOf(index.readings).map((row) => {
  const reading = { ...row, episode: episodes[row.episode], question: questions[row.question] };
  reading.episode.readings.push(reading);
  return reading;
});
const inOrder = (one, other) =>
  (one.game > other.game) - (one.game < other.game) ||
  one.repeat - other.repeat ||
  agents.get(one.agent).place - agents.get(other.agent).place;
episodes.sort(inOrder);

function numbers(gaps) {
  let number = 0;
  return gaps.map((gap) => (number += gap));
}

const itemsOf = (event, pack) =>
  numbers(event.items).map((at) => {
    const [text, steps] = pack.items[at];
    return { text, steps };
  });

const messagesOf = (event, pack) =>
  event.messages.map(({ fields, lines }) =>
    lines ? { ...fields, content: numbers(lines).map((at) => pack.lines[at]).join("\n") } : fields,
  );

// A page for each step and each question, with the events that followed it.
function pagesOf({ steps, events }, pack) {
  const pages = [];
  const early = [];
  let next = 0;
  const addEvents = (played) => {
    for (; events[next]?.[0] === played; next++) {
      const event = events[next][1];
      if (event.event !== "question") (pages.at(-1)?.events ?? early).push(event);
      else pages.push({ key: `q${event.id}`, question: pack.questions[event.number], events: [] });
    }
  };
  addEvents(0);
  numbers(steps).forEach((at, played) => {
    const [number, command, observation, by, invalid, time, role] = pack.steps[at];
    const step = { number, command, observation, by, invalid, time, role };
    pages.push({ ...step, key: String(number), events: early.splice(0) });
    addEvents(played + 1);
  });
  return pages;
}

const PACKS_KEPT = 2; // The two sides may be of two runs.
const packs = new Map();

async function traceOf(episode) {
  if (!packs.has(episode.pack)) {
    if (packs.size >= PACKS_KEPT) packs.delete(packs.keys().next().value);
    packs.set(episode.pack, unpacked(document.querySelectorAll("script.pack")[episode.pack]));
  }
  const pack = await packs.get(episode.pack);
  const trace = pack.episodes[episode.trace];
  trace.pages ??= pagesOf(trace, pack);
  return { ...trace, pack, episode };
}
