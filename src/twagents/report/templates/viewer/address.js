// The one state, from which all is drawn. It is kept in the address, for Back, reloads and links.
//
//   list, find, games, agent, suite, …   the filters
//   game, mode, repeat, left, right      the episodes; without a game, the list's first row
//   question, at, step                   the question or errand, its budget, and a step in its place
//   search, open                         the words that are marked, and the folds that are open
//   section                              the part of the page to show on arrival
const stateIn = (hash) => Object.fromEntries(new URLSearchParams(hash.slice(1)));
let state = {};

const NOWHERE = { game: null, mode: null, repeat: null, left: null, question: null, at: null, step: null };

function address(changes = {}) {
  const fields = Object.entries({ ...state, ...changes });
  return `#${new URLSearchParams(fields.filter(([, value]) => value != null && value !== ""))}`;
}

const change = (changes) => (state = stateIn(address(changes)));

const linkTo = (changes, ...children) =>
  Object.assign(element("a", "", children), { href: address({ section: "stage", ...changes }), changes });

// For each entry of the history, what had the focus when the reader went on.
const focusedAt = [];
const entry = () => history.state?.entry ?? history.length;

const saveAddress = () => history.replaceState({ entry: entry() }, "", address());

function addToHistory() {
  focusedAt[entry()] = document.activeElement;
  history.pushState({ entry: entry() + 1 }, "", address());
}
