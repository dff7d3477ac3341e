// Everything from a trace enters the page as a text node, never as markup.
const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter((child) => child !== null));
  return node;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const words = (name) => name.replaceAll("_", " ");
const heading = (text) => element("h4", "", text);
const verdictNodes = (reading) =>
  [reading?.verdict, reading?.answer]
    .filter(Boolean)
    .map((word) => element("span", `verdict ${word.replace(" ", "-")}`, word));

// The address holds all that is on show, so that Back, a reload and a link all bring it back.
const fieldsNow = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function address(changes) {
  const fields = Object.entries({ ...fieldsNow(), section: null, ...changes });
  return `#${new URLSearchParams(fields.filter(([, value]) => value != null && value !== ""))}`;
}

const linkTo = (changes, ...children) =>
  Object.assign(element("a", "", ...children), { href: address(changes) });
