// The open run: what was not checked, what was found, what the policy would have done, and its timeline.

function findingCard(finding, timeline) {
  const { level, detector, text, summary, source, steps, confidence, quotes = [], missing = [] } = finding;
  const facts = [finding.class, confidence != null && `confidence ${confidence.toFixed(2)}`].filter(Boolean);
  const others = steps.filter((at) => at !== source);
  const isSummaryNews = summary && !/^(?:(?:call|result|listing) of \S+|prompt|reply)$/.test(summary);
  return h(
    `li.finding.${colourOf(level)}`,
    h("div.head", badge(level), h("code.name", detector), h("span.id", facts.join(" · "))),
    h("p.said", text, isSummaryNews && h("span.dim", ` (${summary})`)),
    h(
      "div.route",
      source != null && [timeline.link(source), others.length > 0 && h("span.arrow", "→")],
      others.slice(0, 10).map((at) => timeline.link(at)),
      others.length > 10 && h("span.dim", `and ${number(others.length - 10)} more`),
      quotes.slice(0, 5).map((quote) => h("q", quote)),
    ),
    missing.length > 0 && h("p.dim", `It cites events that the record does not hold: ${missing.join(", ")}`),
  );
}

function section(heading, ...children) {
  return h("section", h("h3", heading), children);
}

/** Returns the timeline. */
function drawDetail(row, detail, search, onback) {
  const { errors, findings, stops } = detail;
  const timeline = new Timeline(detail, search);
  const facts = [row.id, row.source, row.time].filter(Boolean);
  const withheld = "Some text could not be checked for secrets, so it is withheld. Each place is marked.";
  fill(
    $("detail"),
    button(".link.back", onback, `← All ${words.many}`),
    h("div.head", badges(row), facts.map((fact, at) => h("code.dim", at > 0 && "· ", fact))),
    h("h2", row.title || "No task was recorded"),
    errors.length > 0 &&
      h("section.warning", h("h3", "Not fully checked"), someOf(errors, 5, (error) => h("li", error))),
    row.withheld && h("section.warning", withheld),
    findings.length > 0 &&
      section(
        counted(findings.length, words.finding, words.findings),
        someOf(findings, 4, (finding) => findingCard(finding, timeline)),
      ),
    stops.length > 0 &&
      section(
        "What the policy would have done",
        h("div.notes", someOf(stops, 3, (stop) => stopNote(stop, stop.step != null && timeline.link(stop.step)))),
      ),
    section(`Timeline of ${counted(row.steps, words.step)}`, timeline.element),
  );
  return timeline;
}
