// The counts by status and the chart by detector. Both describe the whole report, and both set filters.

function segment(level, count) {
  const element = h(`span.${colourOf(level)}`);
  element.style.flexGrow = count;
  element.title = `${labelOf(level)}: ${number(count)}`;
  return element;
}

function filterButton(selector, filter, value, ...children) {
  const toggle = () => {
    $(filter).value = $(filter).value === value ? "" : value;
    $(filter).dispatchEvent(new Event("input", { bubbles: true }));
  };
  const element = button(selector, toggle, children);
  Object.assign(element.dataset, { filter, value });
  return element;
}

function showPressed() {
  for (const each of document.querySelectorAll("[data-filter]")) {
    each.ariaPressed = $(each.dataset.filter).value === each.dataset.value;
  }
}

function drawStatuses() {
  fill($("statuses-heading"), words.statusesHeading);
  $("status").add(new Option("Any status", ""));
  for (const level of LEVELS) {
    const count = rows.filter((row) => hasStatus(row, level)).length;
    const gravest = rows.filter((row) => row.status === level).length;
    if (gravest) $("shares").append(segment(level, gravest));
    if (!count && !words.showsEmptyStatuses) continue;
    const meaning = [words.levels[level][2], count > gravest && `${number(count - gravest)} also above`];
    const note = h("span.dim", meaning.filter(Boolean).join("; "));
    const parts = [h(`i.swatch.${colourOf(level)}`), h("b", labelOf(level)), note];
    $("statuses").append(filterButton(count ? "" : ".none", "status", level, parts, h("span.count", number(count))));
    $("status").add(new Option(labelOf(level), level));
  }
}

/** For each detector, how many rows have each level as the gravest that it gave them. */
function tally() {
  const detectors = new Map();
  for (const row of rows) {
    for (const [detector, level] of new Map(row.found.toReversed())) {
      if (!detectors.has(detector)) detectors.set(detector, { detector, total: 0, counts: LEVELS.map(() => 0) });
      detectors.get(detector).counts[rank(level)] += 1;
      detectors.get(detector).total += 1;
    }
  }
  return [...detectors.values()].sort((a, b) => b.total - a.total || a.detector.localeCompare(b.detector));
}

function drawChart() {
  const tallies = tally();
  fill($("chart-heading"), words.chartHeading);
  const used = LEVELS.filter((_, at) => tallies.some(({ counts }) => counts[at]));
  fill($("legend"), used.map((level) => h("span", h(`i.swatch.${colourOf(level)}`), labelOf(level))));
  if (!tallies.length) fill($("chart"), h("p.empty", words.nothingFound));
  $("detector").add(new Option("Any detector", ""));
  for (const { detector, total, counts } of tallies) {
    const levels = LEVELS.filter((_, at) => counts[at]);
    const bar = h("span.bar", levels.map((level) => segment(level, counts[rank(level)])));
    bar.style.width = `${(100 * total) / tallies[0].total}%`;
    const line = filterButton("", "detector", detector, h("code", detector), bar, h("span.count", number(total)));
    line.ariaLabel = `${visibleString(detector)}: ${Array.from(bar.children, (each) => each.title).join(", ")}`;
    $("chart").append(line);
    $("detector").add(new Option(visibleString(detector), detector));
  }
}

function drawHeader() {
  document.title = `${visibleString(about.title)} · Interlock`;
  fill($("title"), about.title);
  const steps = rows.reduce((sum, row) => sum + row.steps, 0);
  const stopped = rows.filter((row) => row.stopped).length;
  const policy = stopped > 0 && ` · the policy would act in ${number(stopped)}`;
  const withheld = rows.filter((row) => row.withheld).length;
  const unmasked = withheld > 0 && ` · text is withheld in ${number(withheld)}`;
  fill($("totals"), `${counted(rows.length, words.one)} · ${counted(steps, words.step)}`, policy, unmasked);
  $("policy").hidden = !stopped;
  if (about.errors.length) {
    const heading = `This report is not whole: ${counted(about.errors.length, "problem")}`;
    fill($("errors"), h("h2", heading), someOf(about.errors, 5, (error) => h("li", error))).hidden = false;
  }
}
