// The rows are read at once. Their details stay compressed, in batches, until they are opened or searched.

const batches = Array.from(document.querySelectorAll("script.rows"), (script) => ({
  rows: JSON.parse(script.textContent),
  packed: script.nextElementSibling,
}));

const DEFAULTS = { id: "", title: "", source: "", weight: 0, steps: 0, found: [] };
const rows = [];
for (const batch of batches) {
  batch.rows = batch.rows.map((row, line) => ({ ...DEFAULTS, ...row, batch, line, key: rows.length + line + 1 }));
  for (const row of batch.rows) rows.push(row);
}
rows.sort((a, b) => rank(a.status) - rank(b.status) || b.weight - a.weight || b.found.length - a.found.length);

/** A graver status must not hide that a run is incomplete, or what monitor mode would have done in a span. */
function hasStatus(row, status) {
  if (row.status === status || (status === "incomplete" && row.incomplete)) return true;
  return about.kind === "audit" && status !== "allow" && row.found.some(([, level]) => level === status);
}

async function unpack(batch) {
  const text = batch.packed.textContent;
  const bytes = Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (each) => each.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(stream).text()).split("\n");
}

async function detailOf(row) {
  return JSON.parse((await unpack(row.batch))[row.line]);
}

const isEvidence = (part) => Array.isArray(part);
const isGap = (part) => typeof part === "number";
const wholeText = (parts) => parts.map((part) => (isGap(part) ? "\n" : part)).join("");

function stepMatches(step, search) {
  const texts = [step.name, step.id, ...(step.fields ?? []).flatMap(([name, parts]) => [name, wholeText(parts)])];
  return texts.some((text) => text && search.test(text));
}

function detailMatches({ errors, findings, stops, steps }, search) {
  const said = [...findings, ...stops].flatMap((each) => [each.detector, each.text, each.summary, each.quotes]);
  return [...errors, ...said.flat()].some((text) => text && search.test(text)) ||
    steps.some((step) => stepMatches(step, search));
}

/** The rows that hold the query anywhere, or null if it stopped being wanted. */
async function rowsHolding(query, isWanted) {
  const [search, written] = [pattern(query), pattern(JSON.stringify(query).slice(1, -1))];
  const found = new Set();
  for (const batch of batches) {
    const lines = await unpack(batch);
    if (!isWanted()) return null;
    for (const row of batch.rows) {
      const line = lines[row.line];
      // Parsing is the slow part. Highlights split a text, so a run with findings may match where its JSON does not.
      const mayHold = row.found.length || written.test(line);
      const isNamed = [row.id, row.title, row.source].some((text) => search.test(text));
      if (isNamed || (mayHold && detailMatches(JSON.parse(line), search))) found.add(row);
    }
  }
  return found;
}
