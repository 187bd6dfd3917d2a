// One text of a step. What is far from the evidence is folded, so that a source and its action fit on one screen.

const LINE = /[^\n]{0,100}(?:\n| |$)|[^\n]{100}/gu; // about as the text wraps
const LEAST_FOLDED = 4; // lines

function excerpt(parts, isOfNote, search) {
  const opening = parts.some(isEvidence) ? 1 : isOfNote ? 16 : 3;
  const pieces = parts.map((part, at) => {
    if (isGap(part)) return h("span.gap", `${counted(part, "character")} left out of this report`);
    if (isEvidence(part)) return h("mark", withMatches(part[0], search));
    if (search?.test(part)) return withMatches(part, search);
    const head = at === 0 ? opening : isEvidence(parts[at - 1]) ? 8 : 0;
    return folded(part, head, isEvidence(parts[at + 1]) ? 5 : 0);
  });
  return h("div.text", pieces);
}

/** So many lines of the text's start and of its end, with a button for those between. */
function folded(text, head, tail) {
  const lines = text.match(LINE).filter(Boolean);
  const between = lines.slice(head, Math.max(lines.length - tail, 0));
  if (between.length < LEAST_FOLDED) return text;
  const unfold = () => {
    opener.closest(".step").focus({ preventScroll: true });
    opener.replaceWith(...visible(between.join("")));
  };
  const opener = button(".link.unfold", unfold, `⋯ show ${counted(between.length, "more line")}`);
  return [lines.slice(0, head).join(""), opener, lines.slice(head + between.length).join("")];
}
