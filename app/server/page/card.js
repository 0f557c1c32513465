// One text with its spans, which the user may change. Spans are ranges of words here, and of characters outside.

import { element, mark } from "./dom.js";

export const MODEL_LABELLED = "model-labelled";
const SOURCE = "review page";

export class Card {
  // `data` has the text, its words' offsets, and its spans. `onPick` hears of words that the user clicks or selects.
  constructor(data, onPick) {
    this.onPick = onPick;
    this.sentence = element("div", { className: "sentence", dir: "auto", onclick: (event) => this.#click(event) });
    this.side = element("div", { className: "side" });
    this.body = element("div", { className: "grow" }, this.sentence);
    this.node = element("article", { className: "box card" }, this.body, this.side);
    this.load(data);
  }

  load(data) {
    const { offsets } = data;
    Object.assign(this, { data, characters: Array.from(data.text), isChanged: false, picked: null });
    this.spans = data.spans.map((span) => ({
      ...span,
      first: offsets.findIndex(([, end]) => end > span.start),
      last: offsets.findLastIndex(([start]) => start < span.end),
    }));
    this.draw();
  }

  textOf({ first, last }) {
    return this.characters.slice(this.data.offsets[first][0], this.data.offsets[last][1]).join("");
  }

  // The picked words: one of `spans`, or a range without a label.
  pick(range) {
    this.picked = range;
    this.draw();
  }

  // Mark the range with its label, or with none, in place of the picked span and of all that it overlaps.
  set({ first, last, label }) {
    const span = { first, last, label };
    const kept = this.spans.filter((old) => old !== this.picked && (old.last < first || old.first > last));
    this.spans = [...kept, ...(label ? [span] : [])].sort((a, b) => a.first - b.first);
    this.isChanged = true;
    this.pick(span);
  }

  // As the server takes an example.
  row(plain) {
    const { text, offsets, source, document } = this.data;
    const tokens = offsets.map((_, i) => this.textOf({ first: i, last: i }));
    const isOurs = !source || source.startsWith(MODEL_LABELLED);
    // Cross-validation keeps the examples of one source together, unless each names a document of its own.
    const row = { text, source: isOurs ? SOURCE : source, document: document ?? (isOurs ? text : undefined) };
    if (plain) return { ...row, tokens, tags: this.spans.map((span) => span.label), scheme: "plain" };
    const tags = tokens.map(() => "O");
    for (const { first, last, label } of this.spans) tags.fill(`I-${label}`, first, last + 1)[first] = `B-${label}`;
    return { ...row, tokens, tags, scheme: "bio", is_split: this.data.is_split ?? false };
  }

  #click(event) {
    const words = [...this.sentence.querySelectorAll("[data-word]")];
    const selection = getSelection();
    let chosen = words.filter((word) => !selection.isCollapsed && overlaps(selection.getRangeAt(0), word));
    if (!chosen.length) chosen = [event.target.closest("mark, [data-word]")].filter(Boolean);
    selection.removeAllRanges();
    if (!chosen.length) return;
    const [first, last] = [chosen[0], chosen.at(-1)].map((node) => Number(node.dataset.word ?? node.dataset.first));
    const span = this.spans.find((span) => span.first <= first && last <= span.last);
    this.onPick(this, span && (first === last || last - first === span.last - span.first) ? span : { first, last });
  }

  draw() {
    const { offsets } = this.data;
    const between = (start, end) => this.characters.slice(start, end).join("");
    const starts = new Map(this.spans.map((span) => [span.first, span]));
    const loose = this.picked && !this.picked.label ? this.picked : { first: 0, last: -1 };
    const word = (i) => {
      const className = loose.first <= i && i <= loose.last ? "picked" : "";
      const made = element("span", { className }, between(...offsets[i]));
      made.dataset.word = i;
      return made;
    };
    const gap = (i) => between(i ? offsets[i - 1][1] : 0, offsets[i]?.[0]);
    const parts = new DocumentFragment();
    for (let i = 0; i < offsets.length; i++) {
      parts.append(gap(i));
      const span = starts.get(i);
      parts.append(span ? this.#mark(span, word, gap) : word(i));
      i = span?.last ?? i;
    }
    this.sentence.replaceChildren(parts, gap(offsets.length));
    this.node.classList.toggle("changed", this.isChanged);
  }

  #mark(span, word, gap) {
    const inner = [word(span.first)];
    for (let i = span.first + 1; i <= span.last; i++) inner.push(gap(i), word(i));
    const made = Object.assign(mark(span.label, inner), { tabIndex: 0, className: span === this.picked ? "picked" : "" });
    made.dataset.first = span.first;
    made.onkeydown = (event) => event.key === "Enter" && this.onPick(this, span);
    return made;
  }
}

// Whether `range` holds at least one character of `word`, and does not just touch it.
function overlaps(range, word) {
  const text = word.firstChild;
  if (!text || !range.intersectsNode(text)) return false;
  const startsAfter = range.startContainer === text && range.startOffset === text.length;
  return !startsAfter && !(range.endContainer === text && range.endOffset === 0);
}
