// Marks evidence, outdated statements and the words that are searched for.
const spaced = (text) => text.replace(/\s+/g, " ");
const wordingsOf = (passage) => [passage.text, ...passage.wordings].map((text) => text.split("\n"));
const markOf = (asked, fits) => ["evidence", "outdated"].find((mark) => asked?.[mark].some(fits)) ?? "";

// A passage may be several lines that stand apart in their step. A probe's have no step.
const quoteMark = ({ text, steps }, asked) =>
  markOf(
    asked,
    (passage) =>
      (passage.step === null || !steps.length || steps.includes(passage.step)) &&
      wordingsOf(passage).some((lines) => lines.every((line) => spaced(text).includes(spaced(line)))),
  );

const shows = (page, { step, text }) =>
  isStep(page) && (step === null ? spaced(page.observation).includes(spaced(text)) : step === page.number);
const stepMark = (page, asked) => markOf(asked, (passage) => shows(page, passage));

function patternOf(terms, flags) {
  const escaped = (term) =>
    term
      .trim()
      .replace(/[.*+?^${}()|[\]\\]/g, "\\$&")
      .replace(/\s+/g, "\\s+");
  const sources = [...new Set(terms.map(escaped))].filter(Boolean);
  return sources.length ? new RegExp(sources.join("|"), flags) : null;
}

// The text as nodes, with the passages and the searched words in marks.
function marked(text, passages = []) {
  const spansOf = (terms) => {
    const pattern = patternOf(terms, "gi");
    return pattern ? [...text.matchAll(pattern)].map((match) => [match.index, match.index + match[0].length]) : [];
  };
  const [hits, quotes] = [[state.search ?? ""], passages.flatMap(wordingsOf).flat()].map(spansOf);
  const cuts = [...new Set([0, ...hits.flat(), ...quotes.flat(), text.length])].sort((one, other) => one - other);
  return cuts.slice(1).map((end, place) => {
    const part = text.slice(cuts[place], end);
    const covers = ([from, to]) => from < end && end <= to;
    return hits.some(covers) ? element("mark", "hit", part) : quotes.some(covers) ? element("mark", "", part) : part;
  });
}

function* searchedTexts(page, pack) {
  yield* [page.command, page.observation, page.question?.text];
  for (const event of page.events) {
    if (event.event === "write") yield event.text;
    if (event.event === "contents") yield* itemsOf(event, pack).map((item) => item.text);
  }
  for (const part of page.parts ?? []) if (!isStep(part)) yield* searchedTexts(part, pack);
}

let searched = {};

// The pages that have the words on either side: in a step, a question, a write or the store.
function foundPages() {
  const { traces, pages } = view;
  const pattern = patternOf([state.search ?? ""], "i");
  if (!pattern) return null;
  if (searched.words === state.search && traces.every((trace, side) => trace === searched.traces[side]))
    return searched.found;
  const having = (trace) =>
    trace.pages.filter((page) => [...searchedTexts(page, trace.pack)].some((text) => text && pattern.test(text)));
  const found = new Set(traces.flatMap(having).map((page) => counterpart(page, traces[0]) ?? page));
  searched = { words: state.search, traces, found: pages.filter((page) => found.has(page)) };
  return searched.found;
}
