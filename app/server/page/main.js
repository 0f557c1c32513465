// The four views, and the edits that they make.

import { api, task } from "./api.js";
import { Card, MODEL_LABELLED } from "./card.js";
import { $, button, counted, element, hues, note, percent, quote } from "./dom.js";
import { evidenceList, showHelp, showPicked } from "./panel.js";

const PAGE = 50;
const MOST_AT_ONCE = 1000;
const views = Object.fromEntries(
  ["review", "rules", "examples", "audit"].map((name) => [name, { cards: [], summary: "", waiting: [] }]),
);
const edits = []; // each with its `name` on the server, and `what` it did
const unsaved = new Map(); // changed cards of stored examples, by id, also while a search hides them
let view = "review";
let info = { labels: [], examples: 0, plain: false };
let picked = null;
let ruleLabels = [];

async function loadInfo() {
  info = await api("GET", "info");
  for (const { label, hue } of info.labels) hues.set(label, hue);
  $("name").textContent = info.name;
  $("count").textContent = `${counted(info.examples, "example")}, ${counted(info.labels.length, "label")}`;
  $("adapt").disabled = info.examples < 2;
  const chosen = $("filter").value;
  const options = info.labels.map(({ label }) => new Option(label, label, false, label === chosen));
  $("filter").replaceChildren(new Option("Every label", ""), ...options);
}

const labelsOf = (cards) => cards.flatMap((card) => card.spans?.map((span) => span.label) ?? []);
const storedLabels = () => info.labels.map(({ label }) => label);

function pick(card, range) {
  picked?.pick(null);
  picked = card;
  card?.pick(range);
  drawPanel();
}

function drawPanel() {
  if (!picked?.picked) return showHelp();
  const labels = [...new Set([...storedLabels(), ...ruleLabels, ...labelsOf(views[view].cards)])];
  const onChange = () => {
    drawSide(picked);
    drawPanel();
  };
  showPicked(picked, { labels, plain: info.plain, openExample, onChange });
}

function drawSide(card) {
  const { id, in_memory: isStored, certainty } = card.data;
  const isGuess = card.data.source?.startsWith(MODEL_LABELLED);
  const canSave = card.isChanged || isGuess || !(isStored || id);
  const remove = () => edit("DELETE", `examples/${id}`).then(() => (unsaved.delete(id), "Deleted."));
  const action = id ? (card.isChanged ? "Save" : "Confirm") : "Save as example";
  if (id) card.isChanged ? unsaved.set(id, card) : unsaved.delete(id);
  const parts = [
    canSave && !card.isChanged && certainty !== undefined && note(`${percent(certainty)} sure`),
    !canSave && !id && note("✓ An example"),
    card.isChanged && button("Revert", () => (reload(card, card.data), drawPanel())),
    canSave && button(action, task(() => save(card)), { className: card.isChanged ? "primary" : "" }),
    id && button("Delete", task(remove)),
  ];
  card.side.replaceChildren(...parts.filter(Boolean));
}

function reload(card, data) {
  card.load(data);
  card.seen = storedLabels();
  drawSide(card);
}

function makeCard(data) {
  const card = Object.assign(new Card(data, pick), { seen: storedLabels() });
  if (data.id && data.source) card.body.append(note(data.source));
  drawSide(card);
  return card;
}

function show(name, changes = {}) {
  view = name;
  const { cards, summary, waiting, total } = Object.assign(views[name], changes);
  for (const tab of document.querySelectorAll("[data-view]")) tab.ariaCurrent = tab.dataset.view === name ? "true" : null;
  for (const part of document.querySelectorAll("[data-in]")) part.hidden = !part.dataset.in.split(" ").includes(name);
  $("summary").textContent = summary;
  $("cards").replaceChildren(...cards.map((card) => card.node));
  $("more").hidden = !waiting.length && !(total > cards.length);
  if (!cards.includes(picked)) pick(null);
  drawPanel();
}

// Edits

// A sentence counts as checked for the labels that the user was looking at, and no others.
async function save(card) {
  const { data, spans } = card;
  const isRuled = views.rules.cards.includes(card) && !data.in_memory;
  const checked = new Set([...(data.checked_labels ?? (isRuled ? ruleLabels : card.seen)), ...labelsOf([card, data])]);
  const body = { examples: [card.row(info.plain)], checked_labels: [...checked] };
  await edit("POST", "examples", body, async (made) => {
    Object.assign(made, { card, data });
    const [saved] = (await api("POST", "review/sentences", { texts: [data.text] })).cards;
    // The user may have gone on marking meanwhile.
    if (card.spans === spans) reload(card, data.id ? { ...data, spans: saved.spans } : saved);
  });
  return "Saved.";
}

function drawUndo() {
  Object.assign($("undo"), { disabled: !edits.length, title: edits.length ? `Undo the last ${edits.at(-1).what}` : "" });
}

// Adapting cannot be undone, and Undo after it must not seem to do so.
async function edit(method, path, body, then) {
  const made = { name: (await api(method, path, body)).edit, what: method === "DELETE" ? "deletion" : "save" };
  made.name ? edits.push(made) : edits.splice(0);
  drawUndo();
  await loadInfo();
  await then?.(made);
  await refresh[view]();
}

async function undo() {
  if (!edits.length) return;
  const { name, card, data } = edits.at(-1);
  const failure = await api("POST", `undo/${name}`).then(() => null, (error) => error);
  if (!failure || [404, 409].includes(failure.status)) edits.pop();
  drawUndo();
  if (failure) throw failure;
  await loadInfo();
  if (card && !card.isChanged) reload(card, data);
  await refresh[view]();
  return "Undone.";
}

// Views. Each brings itself up to date with the memory, and keeps changes that are not saved yet.

const refresh = {
  async review() {
    const cards = views.review.cards.filter((card) => !card.isChanged);
    const answer = await api("POST", "review/sentences", { texts: cards.map((card) => card.data.text) });
    cards.forEach((card, i) => card.isChanged || reload(card, answer.cards[i]));
    show("review");
  },

  async rules() {
    for (const card of views.rules.cards) card.draw();
    show("rules");
  },

  async examples(limit = Math.max(PAGE, views.examples.cards.length)) {
    const cards = [];
    let total = 1;
    for (let offset = 0; offset < Math.min(limit, total); offset += MOST_AT_ONCE) {
      const count = Math.min(MOST_AT_ONCE, limit - offset);
      const query = new URLSearchParams({ search: $("search").value, label: $("filter").value, offset, limit: count });
      const page = await api("GET", `examples?${query}`);
      cards.push(...page.examples.map((example) => unsaved.get(example.id) ?? makeCard(example)));
      total = page.total;
    }
    const hidden = [...unsaved.values()].filter((card) => !cards.includes(card)).length;
    const summary = counted(total, "example") + (hidden ? `. Not shown: ${counted(hidden, "unsaved change")}` : "");
    show("examples", { cards, total, summary });
  },

  async audit() {
    const findings = info.examples > 1 ? await api("GET", "audit") : [];
    const summary = findings.length ? "The tags that the other examples disagree with most." : "Nothing looks wrong.";
    show("audit", { cards: findings.map(findingCard), summary });
  },
};

function findingCard(finding) {
  const { label, suggested_label: suggested } = finding;
  const verdict = label === suggested ? "other boundaries" : suggested === "O" ? "no label" : suggested;
  const why = () => {
    $("panel").replaceChildren(element("h2", {}, "They disagree"), ...evidenceList(finding.evidence, openExample));
  };
  const said = note(`The other examples suggest ${verdict} (${percent(finding.score)})`);
  const body = element("div", { className: "grow" }, element("div", { className: "sentence", onclick: why }, quote(finding)), said);
  const side = element("div", { className: "side" }, button("Why", why), button("Edit", () => openExample(finding.example_id)));
  return { node: element("article", { className: "box card" }, body, side) };
}

function openExample(id) {
  $("search").value = id;
  $("filter").value = "";
  task(() => refresh.examples(PAGE))();
}

const hasChanges = (name) => views[name].cards.some((card) => card.isChanged);

async function offer(name, options) {
  if (!$("text").value.trim()) throw new Error("Paste some text or open a file first.");
  if (hasChanges(name) && !confirm("Some sentences have changes that are not saved. Drop them?")) return;
  const answer = await api("POST", "review/text", { text: $("text").value, by_line: $("by-line").checked, ...options });
  const offered = answer.cards.length + answer.waiting.length;
  let summary = (offered < answer.sentences ? `${offered.toLocaleString("en")} of ` : "") + counted(answer.sentences, "sentence");
  if (name === "review" && !info.examples) summary += ". There are no examples yet: select words to label them.";
  else if (options.least_certain_first) summary += ", the least certain first";
  if (options.rules) ruleLabels = options.rules.map((rule) => rule.label);
  show(name, { cards: answer.cards.map(makeCard), waiting: answer.waiting, summary });
}

const tag = () => offer("review", { least_certain_first: $("least-certain").checked });

function suggest() {
  const rules = [...$("rules").children]
    .map((rule) => [...rule.children].map((field) => field.value))
    .filter(([label, , given]) => label.trim() || given.trim())
    .map(([label, kind, given]) => ({ label: label.trim(), [kind]: kind === "terms" ? given.split(/[,\n]/) : given.trim() }));
  if (!rules.length) throw new Error("Name a label, and give its terms or a regular expression.");
  return offer("rules", { rules });
}

function addRule() {
  const kinds = [new Option("Terms", "terms"), new Option("Regular expression", "pattern")];
  const fields = [
    element("input", { placeholder: "Label", ariaLabel: "Rule's label" }),
    element("select", { ariaLabel: "Rule's kind" }, kinds),
    element("textarea", { rows: 1, placeholder: "pho, ramen, pad thai", ariaLabel: "Terms or expression" }),
  ];
  $("rules").append(element("div", { className: "rule" }, fields));
}

async function openFile() {
  const [file] = $("file").files;
  if (!file) return;
  const sending = api("POST", `review/file?${new URLSearchParams({ name: file.name })}`, file);
  const { texts } = await sending.finally(() => ($("file").value = ""));
  $("text").value = texts.join("\n\n");
  $("least-certain").checked = true;
  if (view === "review") await tag();
}

async function more() {
  const { cards, waiting } = views[view];
  if (view === "examples") return refresh.examples(cards.length + PAGE);
  const answer = await api("POST", "review/sentences", { texts: waiting.slice(0, PAGE) });
  show(view, { cards: [...cards, ...answer.cards.map(makeCard)], waiting: waiting.slice(PAGE) });
}

for (const tab of document.querySelectorAll("[data-view]")) {
  tab.onclick = task(() => loadInfo().then(() => refresh[tab.dataset.view]()));
}
$("tag").onclick = task(() => loadInfo().then(tag), "Tagging…");
$("suggest").onclick = task(suggest, "Searching…");
$("add-rule").onclick = addRule;
$("open").onclick = () => $("file").click();
$("file").onchange = task(openFile, "Tagging…");
$("find").onsubmit = $("filter").onchange = task(() => refresh.examples(PAGE));
$("more").onclick = task(more);
$("undo").onclick = task(undo);
$("adapt").onclick = task(() => edit("POST", "adapt").then(() => "Adapted."), "Adapting…");
$("login").onsubmit = task(() => {
  sessionStorage.setItem("token", $("token").value.trim());
  return loadInfo();
});
onbeforeunload = (event) => void ((unsaved.size || Object.keys(views).some(hasChanges)) && event.preventDefault());

addRule();
show("review");
task(() => loadInfo().then(() => show(info.examples ? "review" : "rules")))();
