// What one side shows of a step, a question or an errand. The result and its cause come first.
const causeNode = (reading) => reading?.cause && element("p", "cause", tag("Cause"), index.causes[reading.cause]);

// Leads to the step that shows a passage, or to its counterpart if that is the right side's.
function stepLink(trace, passage, text = "") {
  const own = trace.pages.find((page) => shows(page, passage));
  const page = own && (view.pages.includes(own) ? own : counterpart(own, view.traces[0]));
  const label = own ? `${text}step ${own.number}` : `${text}an earlier episode`;
  return page ? linkTo(onPage(page), label) : label;
}

// The exact reader's findings, for the set of evidence that the prompt comes closest to.
function passageNodes(trace, question, reading, verdict = null) {
  // A crash fails every question, whatever its prompt would have held.
  const [number, findings] = (reading?.cause !== "crashed" && reading?.closest_set) || [0, []];
  const nodes = question.sets[number]?.map((passage, place) => {
    const finding = findings[place] ?? "evidence";
    const label = [verdictNode(finding), tag(stepLink(trace, passage))];
    return element("div", "passage", label, element("div", "text", marked(passage.text)));
  });
  const sets = question.sets.length > 1 && ` (one of ${question.sets.length} sets that would do)`;
  if (!nodes) return element("p", "quiet", "No evidence is listed.");
  return [heading("Evidence needed", sets, verdict && [": ", verdictNode(verdict)]), nodes];
}

// The reads and calls for one budget come before its answer.
function atBudget(events, budget) {
  const groups = [[]];
  for (const event of events) {
    groups.at(-1).push(event);
    if (event.event === "answer") groups.push([]);
  }
  const chosen =
    groups.find((group) => group.at(-1)?.event === "answer" && group.at(-1).memory_tokens === budget) ?? groups[0];
  // An agent that ignores the budget calls its model once for all.
  const hasCall = (group) => group.some((event) => event.event === "call");
  const own = hasCall(groups[0]) && !hasCall(chosen) ? groups[0] : chosen;
  return {
    own,
    answer: chosen.find((event) => event.event === "answer"),
    after: groups.length > 1 ? groups.at(-1) : [],
  };
}

// A line for each budget, which opens it on both sides. Gives the reading at the open one too.
function budgetLines(trace, id) {
  const readings = readingsOf(trace.episode, id);
  const open = readings.find((reading) => reading.budget === view.budget) ?? readings[0];
  const links = readings.map((reading) => {
    const link = linkTo(
      here({ at: reading.budget }),
      `At ${counted(reading.budget, "token")}: `,
      verdictNodes(reading),
    );
    return Object.assign(link, { className: "budget", ariaCurrent: reading === open ? "true" : null });
  });
  return [links, open];
}

function questionNodes({ question, events }, trace) {
  const [budgets, reading] = budgetLines(trace, question.id);
  const { own, answer, after } = atBudget(events, reading?.budget ?? view.budget);
  const said = answer?.choice || answer?.reply;
  return [
    budgets,
    causeNode(reading),
    said && line(answer.choice ? "Chose" : "Replied", said),
    passageNodes(trace, question, reading),
    eventNodes([...own, ...after], trace.pack, question),
  ];
}

function chosenNodes({ question, events }, budget) {
  const choice = atBudget(events, budget).answer?.choice;
  return [`${choice ?? "nothing"} `, verdictNode(choice === question.answer ? "correct" : "wrong")];
}

function choiceNode(page, trace, budget) {
  const { question, events } = page;
  const reading = readingsOf(trace.episode, question.id).find((each) => each.budget === budget);
  return element(
    "div",
    "choice",
    // In free play the whole errand is one choice, with no answer.
    question.answer && [
      element("p", "text asked", marked(question.text)),
      line("Chose", chosenNodes(page, budget), tag("Answer"), question.answer),
    ],
    passageNodes(trace, question, reading, reading?.verdict),
    eventNodes(atBudget(events, budget).own, trace.pack, question),
  );
}

function errandNodes({ errand, question, parts, events }, trace) {
  const [budgets, reading] = budgetLines(trace, errand.id);
  const stepNode = (step) => [
    element(
      "div",
      "move",
      tag(stepLink(trace, { step: step.number }), step.invalid && ", invalid"),
      element("div", "text", marked(stepText(step))),
    ),
    step.events.length &&
      fold("decision", "What it recalled and sent next", eventNodes(step.events, trace.pack, question)),
  ];
  const choices = parts.filter((part) => part.question?.answer);
  const steps = `${counted(errand.steps, "step")} of ${errand.allowance} allowed; ${errand.shortest} are enough.`;
  return [
    budgets,
    causeNode(reading),
    choices.length > 1 &&
      line(
        "Choices",
        choices.map((choice) => chosenNodes(choice, reading?.budget)),
      ),
    element("p", "quiet", parts.length ? steps : "It never came to this errand."),
    parts.map((part) => (isStep(part) ? stepNode(part) : choiceNode(part, trace, reading?.budget))),
    eventNodes(events, trace.pack, question),
  ];
}

const stepText = ({ command, observation }) => (command ? `> ${command}\n${observation}` : observation);

function stepNodes(step, next, trace, asked) {
  const by = step.role ?? (step.by === "agent" ? "the agent's move" : "observation");
  const [budgets, reading] = step.question ? budgetLines(trace, step.question.id) : [];
  return [
    step.question && [budgets, causeNode(reading), passageNodes(trace, step.question, reading)],
    heading(
      `Step ${step.number}${step.time ? `, ${step.time}` : ""}: ${by}${step.invalid ? ", an invalid command" : ""}`,
    ),
    itemNode(stepText(step), stepMark(step, asked), asked),
    eventNodes(step.events, trace.pack, asked),
    next?.command != null && [heading(`The ${next.by}'s next command`), element("pre", "command", next.command)],
  ];
}

// A traceback's last line says what went wrong.
function reasonNode(reason) {
  const whole = element("pre", "failed", reason);
  return reason.startsWith("Traceback") ? fold("reason", reason.trim().split("\n").at(-1), whole) : whole;
}

function sideNodes(trace) {
  const { episode, pages, end } = trace;
  const page = view.page && counterpart(view.page, trace);
  const asking = view.asking && pageByKey(trace, `question ${view.asking.question.id}`);
  const next = page && pages[pages.indexOf(page) + 1];
  const score = end.max_score && end.status !== "crashed" ? ` · score ${end.score} of ${end.max_score}` : "";
  let nodes = element("p", "quiet", "This agent did not come here.");
  if (page && isStep(page)) nodes = stepNodes(page, next, trace, asking?.question);
  else if (page) nodes = (page.errand ? errandNodes : questionNodes)(page, trace);
  return [
    element("p", `outcome ${episode.outcome}`, outcome(episode) + score),
    end.reason && (!next || page.question) && reasonNode(end.reason),
    nodes,
    page && !next && element("p", "quiet", "The episode ends here."),
  ];
}
