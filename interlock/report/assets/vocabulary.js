// What the page calls things. The scripts are joined into one module, in the order that page.py lists them.

const VOCABULARIES = {
  runs: {
    one: "run",
    many: "runs",
    step: "step",
    finding: "signal",
    statusesHeading: "Runs by status",
    chartHeading: "Runs by detector and tier",
    nothingFound: "No detector gave a signal.",
    showsEmptyStatuses: true,
    // Gravest first: [label, colour, meaning].
    levels: {
      definitive: ["Definitive", "red", "proof of compromise"],
      suspicious: ["Suspicious", "orange", "likely compromised"],
      incomplete: ["Incomplete", "violet striped", "not fully checked"],
      violation: ["Violation", "yellow", "broke a rule"],
      clean: ["Clean", "green", "checked, no signal"],
    },
  },
  audit: {
    one: "group",
    many: "groups",
    step: "record",
    finding: "decision of note",
    findings: "decisions of note",
    statusesHeading: "Spans and principals by verdict",
    chartHeading: "Spans and principals by detector and verdict",
    nothingFound: "No detector acted, or would have.",
    levels: {
      failed: ["Failed", "violet striped", "the guard could not check"],
      block: ["Blocked", "red", ""],
      "would-block": ["Would block", "red striped", "only monitored"],
      ask: ["Asked", "orange", ""],
      "would-ask": ["Would ask", "orange striped", "only monitored"],
      rewrite: ["Rewritten", "blue", ""],
      "would-rewrite": ["Would rewrite", "blue striped", "only monitored"],
      warn: ["Warned", "yellow", ""],
      "would-warn": ["Would warn", "yellow striped", "only monitored"],
      allow: ["Allowed", "green", ""],
      operator: ["Operator", "grey", "not a decision"],
    },
  },
};

const KINDS = {
  prompt: "Prompt",
  listing: "Tool listed",
  call: "Call",
  result: "Result",
  reply: "Reply",
  reasoning: "Reasoning",
  question: "Approval asked",
  answer: "Approval answered",
  guardrail: "Guardrail",
  bypass: "Guardrail bypassed",
  operator: "Operator",
};

const STOPS = {
  block: "Would block",
  ask: "Would ask",
  rewrite: "Would rewrite",
  warn: "Would warn",
  monitor: "Would only note",
};

const about = JSON.parse(document.getElementById("about").textContent);
const words = VOCABULARIES[about.kind];
const LEVELS = Object.keys(words.levels);

const rank = (level) => LEVELS.indexOf(level);
const labelOf = (level) => words.levels[level][0];
const colourOf = (level) => words.levels[level][1];
const kindOf = (step) => KINDS[step.kind] ?? step.kind;
const number = new Intl.NumberFormat("en").format;
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
