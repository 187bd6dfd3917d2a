// One run's steps, with evidence marked, and a line in the margin from each source to the actions that it led to.

const SHORT_RUN = 30; // a longer one has its quiet stretches folded
const STEPS_AT_ONCE = 100;
const MOST_LANES = 5;

class Timeline {
  constructor({ steps, findings, stops }, search) {
    this.search = search;
    this.steps = steps.map((step, at) => ({ fields: [], ...step, at, findings: [], stops: [] }));
    for (const finding of findings) for (const at of finding.steps) this.steps[at].findings.push(finding);
    for (const stop of stops) this.steps[stop.step]?.stops.push(stop);
    for (const step of this.steps) step.matches = search && stepMatches(step, search);
    this.notable = this.steps.filter((step) => step.findings.length || step.stops.length || step.matches);
    this.lanes = lanesOf(findings);
    this.element = h("ol.timeline");
    this.element.style.setProperty("--lanes", this.lanes.length);
    this.current = -1;
    this.chooseShown();
    this.draw();
  }

  chooseShown() {
    const { steps } = this;
    const isShort = steps.length <= SHORT_RUN;
    const opening = steps.filter((step) => step.kind !== "listing").slice(0, this.notable.length ? 1 : SHORT_RUN);
    const around = this.notable.slice(0, STEPS_AT_ONCE).flatMap(({ at }) => steps.slice(Math.max(at - 1, 0), at + 2));
    for (const step of isShort ? steps : [...opening, ...around, steps.at(-1)]) step.shown = true;
  }

  draw() {
    const items = [];
    for (let at = 0, end; at < this.steps.length; at = end) {
      const step = this.steps[at];
      for (end = at + 1; !step.shown && end < this.steps.length && !this.steps[end].shown; ) end += 1;
      step.shown ||= end === at + 1; // a fold would be as large as the step
      items.push(step.shown ? (step.element ??= this.item(step)) : this.fold(at, end));
    }
    fill(this.element, items);
  }

  goTo(at, through = at + 1) {
    for (const step of this.steps.slice(at, through)) step.shown = true;
    this.draw();
    this.current = at;
    this.steps[at].element.focus({ preventScroll: true });
    this.steps[at].element.scrollIntoView({ block: through > at + 1 ? "nearest" : "start" });
  }

  goToNotable(direction) {
    const ahead = this.notable.filter(({ at }) => Math.sign(at - this.current) === direction);
    if (ahead.length) this.goTo(ahead.at(direction > 0 ? 0 : -1).at);
  }

  /** A button that names a step and goes to it. */
  link(at) {
    const step = this.steps[at];
    const name = step.name && h("code", step.name);
    return button(".chip", () => this.goTo(at), h("span.dim", number(at + 1)), kindOf(step), name);
  }

  fold(start, end) {
    const notable = this.notable.filter(({ at }) => at >= start && at < end).length;
    const share = end - start > STEPS_AT_ONCE ? `${STEPS_AT_ONCE} of ` : "";
    const label = `Show ${share}${counted(end - start, words.step)}`;
    const open = () => this.goTo(start, Math.min(end, start + STEPS_AT_ONCE));
    const opener = button(".link", open, label, notable > 0 && ` (${number(notable)} of note)`);
    return h("li.fold", this.margin(start, end), opener);
  }

  /** The pieces of the paths that pass beside these steps. */
  margin(start, end, isStep = false) {
    const pieces = this.lanes.map((paths, lane) => {
      const path = paths.find(({ first, last }) => first < end && last >= start);
      if (!path) return null;
      const piece = h(
        `span.path.${colourOf(path.level)}`,
        path.first < start && h("i.above"),
        path.last >= end && h("i.below"),
        isStep && path.source === start && h("i.source"),
        isStep && path.actions.has(start) && h("i.action"),
      );
      piece.style.setProperty("--lane", lane + 1);
      return piece;
    });
    return Object.assign(h("div.margin", pieces), { ariaHidden: true });
  }

  item(step) {
    const level = step.findings[0]?.level;
    const head = h(
      "div.head",
      h("span.number", number(step.at + 1)),
      h("b.kind", kindOf(step)),
      step.name && h("code.name", h(step.quoted ? "mark" : "span", withMatches(step.name, this.search))),
      step.verdict && badge(step.verdict),
      step.refused && h("span.badge.blue", step.kind === "call" ? "Stopped by a guardrail" : "Withheld by a guardrail"),
      step.failed && h("span.badge.grey", "Error"),
      h("code.id", [step.time, step.id].filter(Boolean).join(" · ")),
    );
    const isOfNote = step.findings.length > 0 || step.stops.length > 0;
    const fields = step.fields.map(([name, parts]) =>
      h("div.field", name && h("code.key", name), excerpt(parts, isOfNote, this.search)),
    );
    const more = step.more && h("span.gap", `${counted(step.more, "more field")} left out`);
    const note = (each) => (each.verdict ? stopNote(each) : this.note(each, step));
    const noted = isOfNote && h("div.notes", someOf([...step.stops, ...leadingOnce(step)], 5, note));
    const body = h(level ? `div.body.evidence.${colourOf(level)}` : "div.body", head, fields, more, noted);
    const item = Object.assign(h("li.step", this.margin(step.at, step.at + 1, true), body), { tabIndex: -1 });
    item.dataset.kind = step.kind;
    return item;
  }

  note(finding, step) {
    const actions = finding.steps.filter((at) => at !== finding.source);
    if (finding.source === step.at && actions.length) {
      return h("li", h("b.lead", "Led to"), actions.slice(0, 5).map((at) => this.link(at)));
    }
    const from = finding.source != null && actions.length > 0 && [h("b.lead", "From"), this.link(finding.source)];
    return h("li", badge(finding.level), h("code", finding.detector), " ", h("span.said", finding.text), " ", from);
  }
}

/** With a link to the step, which gives the reason, the reason is not repeated. */
function stopNote(stop, link) {
  const verdict = h("span.badge.blue", STOPS[stop.verdict]);
  return h("li.stop", verdict, h("code", stop.detector), " ", link || h("span.said.dim", stop.text));
}

/** One path for each source, in lanes where none overlaps another. Those that find no lane keep only their links. */
function lanesOf(findings) {
  const paths = new Map();
  for (const { source, steps, level } of findings) {
    if (source == null || steps.length < 2) continue;
    if (!paths.has(source)) paths.set(source, { source, level, first: source, last: source, actions: new Set() });
    const path = paths.get(source);
    for (const at of steps) if (at !== source) path.actions.add(at);
    Object.assign(path, { first: Math.min(path.first, steps[0]), last: Math.max(path.last, steps.at(-1)) });
  }
  const lanes = [];
  for (const path of [...paths.values()].sort((a, b) => a.last - b.last)) {
    const free = lanes.find((lane) => lane.at(-1).last < path.first);
    if (free) free.push(path);
    else if (lanes.length < MOST_LANES) lanes.push([path]);
  }
  return lanes;
}

/** A step's findings, with one for each path that leads from it, however many signals share that path. */
function leadingOnce(step) {
  const path = (finding) => (finding.source === step.at && finding.steps.length > 1 ? String(finding.steps) : finding);
  return [...new Map(step.findings.map((finding) => [path(finding), finding])).values()];
}
