// Filters, opening a run, and the keyboard.

const FILTERS = ["text", "status", "detector", "policy"];
const narrow = matchMedia("(max-width: 56rem)"); // as in page.css: the list or the run, not both

let searched = { query: "", rows: null };
let timeline = null;

async function applyFilters() {
  showPressed();
  $("clear").hidden = FILTERS.every((id) => !$(id).value);
  const typed = () => $("text").value.trim();
  const query = typed();
  if (query !== searched.query) {
    fill($("count"), "Searching…");
    const holding = query ? await rowsHolding(query, () => typed() === query) : null;
    if (typed() !== query) return;
    searched = { query, rows: holding };
  }
  const [, status, detector, policy] = FILTERS.map((id) => $(id).value);
  list.shown = rows.filter(
    (row) =>
      (!status || hasStatus(row, status)) &&
      (!detector || row.found.some(([name]) => name === detector)) &&
      (!policy || (policy === "stopped") === Boolean(row.stopped)) &&
      (!searched.rows || searched.rows.has(row)),
  );
  fill($("count"), `${number(list.shown.length)} of ${counted(rows.length, words.one)}`);
  document.body.classList.remove("reading");
  await choose(list.shown.includes(list.chosen) ? list.chosen : list.shown[0]);
}

async function choose(row) {
  list.chosen = row;
  revealChosen();
  timeline = null;
  if (!row) return fill($("detail"));
  const detail = await detailOf(row);
  if (list.chosen !== row) return;
  const hadFocus = $("detail").contains(document.activeElement);
  timeline = drawDetail(row, detail, searched.query ? pattern(searched.query) : null, backToList);
  if (hadFocus) $("detail").focus({ preventScroll: true });
  if ($("detail").getBoundingClientRect().top < 0) $("filters").scrollIntoView();
}

/** Choose it, and put it in the address so that it can be linked to. */
async function visit(row, { enter = false } = {}) {
  if (!row) return;
  history.replaceState(null, "", `#${row.key}`);
  await choose(row);
  if (!enter) return;
  document.body.classList.add("reading");
  $("detail").focus({ preventScroll: true });
  $("filters").scrollIntoView();
}

function backToList() {
  document.body.classList.remove("reading");
  revealChosen();
  $("list").focus();
}

function clearFilters() {
  for (const id of FILTERS) $(id).value = "";
  return applyFilters();
}

async function followAddress() {
  const row = rows.find(({ key }) => `#${key}` === location.hash);
  if (row && !list.shown.includes(row)) await clearFilters();
  await visit(row, { enter: true });
  if (row && about.errors.length) $("errors").scrollIntoView(); // a link must not lead past them
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const move = (places) => () => visit(rowAway(places));
  const anywhere = {
    "/": () => $("text").focus(),
    j: move(1),
    k: move(-1),
    n: () => timeline?.goToNotable(1),
    p: () => timeline?.goToNotable(-1),
    Escape: backToList,
  };
  const inList = {
    ArrowDown: move(1),
    ArrowUp: move(-1),
    PageDown: move(10),
    PageUp: move(-10),
    Home: move(-Infinity),
    End: move(Infinity),
    Enter: () => visit(list.chosen, { enter: true }),
  };
  let keys = event.target === $("list") ? { ...anywhere, ...inList } : anywhere;
  if (event.target.matches("input, select")) keys = event.target === $("text") ? { Enter: backToList } : {};
  if (!Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
}

function showFailure({ error, reason }) {
  fill($("loading"), `Part of the report could not be shown: ${error ?? reason}`).hidden = false;
  $("loading").className = "warning";
  $("loading").scrollIntoView();
}

addEventListener("error", showFailure);
addEventListener("unhandledrejection", showFailure);
addEventListener("keydown", onKey);
addEventListener("resize", drawList);
addEventListener("hashchange", followAddress);
$("list").addEventListener("scroll", drawList);
$("filters").addEventListener("input", applyFilters);
$("clear").addEventListener("click", () => clearFilters().then(() => $("text").focus()));
$("text").placeholder = "Search ids, tools, findings and text";
list.onchoose = (row) => visit(row, { enter: narrow.matches });

drawHeader();
drawStatuses();
drawChart();
$("loading").hidden = true;
$("page").hidden = false;
applyFilters().then(followAddress);
