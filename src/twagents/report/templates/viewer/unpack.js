// Reads what viewer.py and packing.py wrote.
function unpacked(node) {
  const text = atob(node.textContent);
  const bytes = new Uint8Array(text.length).map((_, place) => text.charCodeAt(place));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function rowsOf(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, row) => Object.fromEntries(names.map((name) => [name, columns[name][row]])));
}

const index = await unpacked(byId("index"));
const agents = new Map(index.agents.map((agent, place) => [agent.name, { ...agent, place }]));
const episodes = rowsOf(index.episodes).map((row) => ({ ...row, ...agents.get(row.agent), readings: [] }));
const questions = rowsOf(index.questions);
for (const row of rowsOf(index.readings)) {
  const episode = episodes[row.episode];
  episode.readings.push({ ...row, episode, budget: row.memory_tokens, question: questions[row.question] });
}
episodes.sort(
  (one, other) =>
    (one.game > other.game) - (one.game < other.game) || one.repeat - other.repeat || one.place - other.place,
);

const readingsOf = (episode, id) => episode.readings.filter((reading) => reading.question.question === id);

function numbers(gaps) {
  let number = 0;
  return gaps.map((gap) => (number += gap));
}

const itemsOf = (event, pack) =>
  numbers(event.items).map((number) => {
    const [text, steps] = pack.items[number];
    return { text, steps };
  });

const messagesOf = (event, pack) =>
  event.messages.map(({ fields, lines }) =>
    lines
      ? {
          ...fields,
          content: numbers(lines)
            .map((number) => pack.lines[number])
            .join("\n"),
        }
      : fields,
  );

function questionOf({ sets, outdated, passages, ...fields }) {
  const named = (own) => own.map((number) => passages[number]);
  const evidence = named([...new Set(sets.flat())]);
  return { ...fields, sets: sets.map(named), evidence, outdated: named(outdated) };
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
  return trace.pages ? trace : Object.assign(trace, { pack, episode, pages: pagesOf(trace, pack) });
}
