// How each event of a trace is shown. `asked` is the question whose evidence is marked.
const ITEMS_UNFOLDED = 3;

const itemNode = (text, mark, asked, ...tags) =>
  element(
    "div",
    `item ${mark}`,
    [...tags, mark].map((label) => label && tag(label)),
    element("div", "text", marked(text, asked?.[mark])),
  );

function itemNodes(event, pack, asked) {
  return itemsOf(event, pack).map((item, place) => {
    const steps = item.steps.slice(0, 6).join(", ") + (item.steps.length > 6 ? ", …" : "");
    return itemNode(item.text, quoteMark(item, asked), asked, `${place + 1}.`, steps && `from step ${steps}`);
  });
}

const preNode = (className, ...texts) => element("pre", className, marked(texts.filter(Boolean).join("\n")));

function messageNodes({ role, content, ...rest }) {
  const body = typeof content === "string" ? content : content && JSON.stringify(content, null, 1);
  return [tag(role), preNode("", body, Object.keys(rest).length && JSON.stringify(rest, null, 1))];
}

const EVENTS = {
  recall(event, pack, asked) {
    const source = event.source === "recall" ? "" : ` by ${event.source}`;
    const dropped = event.dropped ? `; ${event.dropped} more did not fit` : "";
    const items = itemNodes(event, pack, asked);
    const size = event.every_step
      ? "every step so far"
      : `${counted(items.length, "item")}, ${counted(event.tokens, "token")}`;
    const isFolded = (node, place) =>
      items.length > ITEMS_UNFOLDED + 1 && place >= ITEMS_UNFOLDED && !node.matches(".evidence");
    const rest = items.filter(isFolded);
    return [
      heading(`Recalled${source}: ${size}${dropped}`),
      items.filter((node, place) => !isFolded(node, place)),
      rest.length && fold("more", counted(rest.length, "more item"), rest),
      event.query && fold("query", "Query", element("pre", "", event.query)),
    ];
  },
  call(event, pack) {
    const [sent, received] = [event.input_tokens, event.output_tokens].map((count) => count ?? "unknown");
    const dollars = event.dollars ? `, $${event.dollars.toLocaleString("en", { maximumSignificantDigits: 2 })}` : "";
    const tools = event.tools.length && element("p", "quiet", `Tools offered: ${event.tools.join(", ")}`);
    const calls = event.tool_calls.map((call) => `${call.name}(${call.arguments})`);
    return [
      heading(`Model call, ${event.purpose}: ${sent} tokens in, ${received} out${dollars}`),
      fold(
        "prompt",
        `Exact prompt (${counted(event.messages.length, "message")})`,
        messagesOf(event, pack).map(messageNodes),
        tools,
      ),
      event.content || calls.length
        ? preNode("reply", event.content, ...calls)
        : element("p", "quiet", "The reply was empty."),
      event.faults.length && element("p", "failed", `Faults: ${words(event.faults.join(", "))}`),
    ];
  },
  tool: (event) => [
    heading(`Tool ${event.name}${event.failed ? " failed" : ""}`),
    preNode(event.failed ? "failed" : "", event.arguments, `→ ${event.result}`),
  ],
  write: (event) => [heading(`Memory write: ${event.action} in ${event.store}`), itemNode(event.text, "")],
  contents(event, pack, asked) {
    const title = `In the store: ${counted(event.count, "item")}`;
    return event.items.length ? fold("store", title, itemNodes(event, pack, asked)) : heading(title);
  },
  note: (event) => [heading(`Note: ${event.name}`), preNode("", JSON.stringify(event.data))],
};

const eventNodes = (events, pack, asked) => events.map((event) => EVENTS[event.event]?.(event, pack, asked));
