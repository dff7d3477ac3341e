// Everything from a trace enters the page as a text node, never as markup.
const byId = (id) => document.getElementById(id);

// Children may be nested lists. Those that are empty or false are left out.
function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

const element = (tag, className, ...children) =>
  fill(Object.assign(document.createElement(tag), { className }), children);

const figure = (number) => number.toLocaleString("en");
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
const words = (name) => name.replaceAll("_", " ");
const heading = (...children) => element("h4", "", children);
const tag = (...children) => element("span", "tag", children);
const line = (name, ...children) => element("p", "text", tag(name), children);
const verdictNode = (word) => word && element("span", `verdict ${word.replace(" ", "-")}`, word);

// The address says which folds are open, by their side, their kind and their order.
const fold = (kind, title, ...children) => element("details", kind, element("summary", "", title), children);
