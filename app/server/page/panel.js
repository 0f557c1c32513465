// The side panel: what can be done with the picked words, and where their tag came from.

import { $, button, coloured, element, note, percent, quote } from "./dom.js";

const heading = (text) => element("h2", {}, text);
const row = (...children) => element("div", { className: "row" }, ...children);

export function showHelp() {
  const lines = [
    "Click a coloured span to see the examples that it was copied from.",
    "Click or select words to give them a label.",
    "Save the sentence as an example, and the others are tagged again at once.",
  ];
  $("panel").replaceChildren(heading("How it works"), ...lines.map((line) => element("p", {}, line)));
}

export function evidenceList(evidence, openExample) {
  return evidence.map((item) =>
    element(
      "div",
      { className: "evidence" },
      quote(item),
      row(
        element("progress", { value: item.weight }),
        element("span", { className: "note grow" }, [percent(item.weight), item.source].filter(Boolean).join(" · ")),
        button("Open", () => openExample(item.example_id)),
      ),
    ),
  );
}

// `labels` are those to offer. In a `plain` memory every word has one tag, so only the label can change.
export function showPicked(card, { labels, plain, openExample, onChange }) {
  const span = card.picked;
  const change = (changes) => {
    card.set({ ...span, ...changes });
    onChange();
  };
  const choice = (label) => {
    const properties = { className: "label", ariaPressed: String(label === span.label) };
    return coloured(button(label, () => change({ label }), properties), label);
  };
  const name = element("input", { placeholder: "A new label", ariaLabel: "A new label", maxLength: 200 });
  const naming = element("form", { className: "row" }, name, element("button", {}, "Add"));
  naming.onsubmit = (event) => {
    event.preventDefault();
    const label = name.value.trim();
    if (label === "O" && !plain) change({ label: undefined });
    else if (label) change({ label: labels.find((known) => known.toLowerCase() === label.toLowerCase()) ?? label });
  };
  const edge = (text, title, changes) => {
    const { first, last } = { ...span, ...changes };
    const disabled = first < 0 || first > last || last >= card.data.offsets.length;
    return button(text, () => change(changes), { title, ariaLabel: title, disabled });
  };
  const edges = row(
    note("Start"),
    edge("←", "Start a word earlier", { first: span.first - 1 }),
    edge("→", "Start a word later", { first: span.first + 1 }),
    note("End"),
    edge("←", "End a word earlier", { last: span.last - 1 }),
    edge("→", "End a word later", { last: span.last + 1 }),
    button("Unmark", () => change({ label: undefined })),
  );
  edges.classList.add("edges");
  const score = span.score === undefined ? "" : ` · score ${percent(span.score)}`;
  const parts = [
    heading((span.label ? "Span" : "Not marked") + score),
    element("p", { className: "chosen", dir: "auto" }, card.textOf(span)),
    (!plain || span.first === span.last) && [row(labels.map(choice)), naming],
    span.label && !plain && edges,
    span.evidence?.length > 0 && [heading("Copied from"), ...evidenceList(span.evidence, openExample)],
  ];
  $("panel").replaceChildren(...parts.flat().filter(Boolean));
}
