// Building the page. Users' text only ever becomes text nodes, never markup.

export const $ = (id) => document.getElementById(id);

export function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

export const button = (text, onclick, properties = {}) => element("button", { onclick, ...properties }, text);
export const note = (...children) => element("span", { className: "note" }, ...children);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// The server counts characters, and JavaScript's strings count halves of some.
export const cut = (text, start, end) => Array.from(text).slice(start, end).join("");

export const hues = new Map();

export function coloured(made, label) {
  if (hues.has(label)) {
    made.style.setProperty("--hue", hues.get(label));
    made.style.setProperty("--colour", "85%");
  }
  return made;
}

export const mark = (label, ...children) =>
  coloured(element("mark", {}, ...children, element("small", {}, label)), label);

// Evidence or a finding: its text, with its own words marked.
export const quote = ({ text, start, end, label }) =>
  element("div", { dir: "auto" }, cut(text, 0, start), mark(label, cut(text, start, end)), cut(text, end));
