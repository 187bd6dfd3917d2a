// The list. Only the rows in view exist as elements, so its length costs nothing.

const ROW_REM = 4.75;
const SPARE_ROWS = 8;

const list = { shown: [], chosen: null, onchoose: null };

const rowHeight = () => ROW_REM * parseFloat(getComputedStyle(document.documentElement).fontSize);

function badges(row) {
  return [
    badge(row.status),
    row.incomplete && row.status !== "incomplete" && badge("incomplete"),
    row.withheld && h("span.badge.grey", "Text withheld"),
  ];
}

function listRow(row, at) {
  const detectors = [...new Set(row.found.map(([detector]) => detector))].join(", ");
  const element = h(
    "div.row",
    h("div.line", badges(row), h("code.dim", row.id)),
    h("div.title", row.title || "No task was recorded"),
    h("div.line", h("span.dim", detectors || counted(row.steps, words.step)), row.stopped && h("em", "policy acts")),
  );
  Object.assign(element, { id: `row-${row.key}`, role: "option", ariaSelected: row === list.chosen });
  Object.assign(element, { ariaPosInSet: at + 1, ariaSetSize: list.shown.length, onclick: () => list.onchoose(row) });
  Object.assign(element.style, { top: `${at * ROW_REM}rem`, height: `${ROW_REM}rem` });
  return element;
}

function drawList() {
  $("rows").style.height = `${list.shown.length * ROW_REM}rem`;
  const first = Math.max(Math.floor($("list").scrollTop / rowHeight()) - SPARE_ROWS, 0);
  const inView = list.shown.slice(first, first + Math.ceil(innerHeight / rowHeight()) + 2 * SPARE_ROWS);
  const nothing = !list.shown.length && h("p.empty", rows.length ? "Nothing matches." : `There are no ${words.many}.`);
  fill($("rows"), inView.map((row, at) => listRow(row, first + at)), nothing);
  $("list").setAttribute("aria-activedescendant", inView.includes(list.chosen) ? `row-${list.chosen.key}` : "");
}

function revealChosen() {
  const [box, top] = [$("list"), Math.max(list.shown.indexOf(list.chosen), 0) * rowHeight()];
  $("rows").style.height = `${list.shown.length * ROW_REM}rem`;
  box.scrollTop = Math.min(Math.max(box.scrollTop, top + rowHeight() - box.clientHeight), top);
  drawList();
}

/** The row that is so many places from the chosen one, or the list's end. */
function rowAway(places) {
  return list.shown[Math.min(Math.max(list.shown.indexOf(list.chosen) + places, 0), list.shown.length - 1)];
}
