// Building elements. Strings only ever become text nodes, with what cannot be seen in them spelt out.

const UNSEEN = /((?:(?![\n\t]|\r\n|(?<=\p{Emoji})\ufe0f)[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{DI}])+)/u;
const TAGS = 0xe0000; // an invisible copy of ASCII
const MOST_SPELT = 8;

const $ = (id) => document.getElementById(id);

/** h("p.note", "text", child). Children that are false, null or undefined are skipped. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(/[. ]/);
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (typeof child === "string") element.append(...visible(child));
    else if (child) element.append(child);
  }
  return element;
}

function button(selector, onclick, ...children) {
  return Object.assign(h(`button${selector}`, children), { type: "button", onclick });
}

const badge = (level) => h(`span.badge.${colourOf(level)}`, labelOf(level));

function visible(text) {
  return text.split(UNSEEN).map((piece, at) => (at % 2 ? h("span.unseen", spelt(piece)) : piece));
}

/** For where only a string can go. */
function visibleString(text) {
  return text.replace(new RegExp(UNSEEN, "gu"), (piece) => `[${spelt(piece)}]`);
}

function spelt(characters) {
  const codes = Array.from(characters, (each) => each.codePointAt(0));
  const hidden = codes.filter((code) => code >= TAGS + 0x20 && code < TAGS + 0x7f);
  if (hidden.length > codes.length / 2) {
    return `hidden text: ${hidden.map((code) => String.fromCharCode(code - TAGS)).join("")}`;
  }
  const names = codes.slice(0, MOST_SPELT).map((code) => `U+${code.toString(16).toUpperCase().padStart(4, "0")}`);
  return names.join(" ") + (codes.length > MOST_SPELT ? ` and ${number(codes.length - MOST_SPELT)} more` : "");
}

function pattern(query) {
  return new RegExp(`(${query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i");
}

/** The text, with what the search matches picked out. */
function withMatches(text, search) {
  return search ? text.split(search).map((piece, at) => (at % 2 ? h("span.match", piece) : piece)) : text;
}

/** The first few items, and a button that adds more. */
function someOf(items, first, render) {
  const list = h("ul.some", items.slice(0, first).map(render));
  const extend = () => {
    const shown = list.children.length;
    list.append(...items.slice(shown, shown + 100).map(render));
    Object.assign(list.children[shown], { tabIndex: -1 }).focus({ preventScroll: true });
    update();
  };
  const more = button(".link", extend);
  const update = () => {
    more.hidden = list.children.length === items.length;
    fill(more, `${number(items.length - list.children.length)} more`);
  };
  update();
  return [list, more];
}
