"use strict";
// Users' text reaches the page only as text nodes. `explorer.py` writes the data.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const TEXTS_AT_ONCE = 25;
const CONTEXT = 200; // characters on each side of a marked clause, until the whole is asked for
const MAX_CHOICES = 400;
const STANCES = { complaint: -1, praise: 1 };

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const searchable = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

// They come in random order.
const texts = data.texts.map(([row, values, pieces, mentions]) => (
  { row, values, pieces, mentions, plain: searchable(pieces.join("")), verdicts: null }
));
const facets = data.facets.map((facet) => ({ ...facet, names: new Map(facet.values) }));

// ---- Finding texts

const choices = new Map();
function addChoice(key, heading, options, any = "Any") {
  const select = element("select", { name: key }, new Option(any, ""));
  for (const [value, name] of options) select.add(new Option(name, value));
  choices.set(key, { select, options });
  byId("filters").append(element("label", {}, element("bdi", {}, heading), select));
}
addChoice("theme", "Theme", [...data.names.entries()]);
if (data.hasStances) addChoice("stance", "Stance", [[-1, "Complaints"], [1, "Praise"]]);
for (const { key, heading, values } of facets) {
  if (key === "period") {
    addChoice("from", "From", values, "The start");
    addChoice("to", "To", values, "The end");
  } else if (values.length <= MAX_CHOICES) addChoice(key, heading, values);
}

function chosen(key) {
  const value = choices.get(key)?.select.value;
  return value ? Number(value) : null;
}

function chosenMentions() {
  const [theme, stance] = [chosen("theme"), chosen("stance")];
  if (theme === null && stance === null) return null;
  return ([own, side]) => (theme === null || own === theme) && (stance === null || side === stance);
}

let found = [];
function findTexts() {
  const isChosen = chosenMentions();
  const terms = searchable(byId("search").value).split(/\s+/).filter(Boolean);
  const tests = terms.map((term) => (text) => text.plain.includes(term));
  if (isChosen) tests.unshift((text) => text.mentions.some(isChosen));
  facets.forEach(({ key }, place) => {
    const [low, high] = (key === "period" ? ["from", "to"] : [key, key]).map(chosen);
    if (low === null && high === null) return;
    tests.unshift(({ values }) => values[place] >= (low ?? 0) && values[place] <= (high ?? Infinity));
  });
  found = texts.filter((text) => tests.every((test) => test(text)));
  const sample = ` The page holds a random sample of ${counted(texts.length, "text")}, out of `
    + `${data.nRows.toLocaleString("en")}, so its own counts are larger.`;
  byId("found").textContent = `${counted(found.length, "text")}, in random order.`
    + (texts.length < data.nRows ? sample : "");
  byId("texts").replaceChildren();
  showMore();
  showTheme();
}

function showMore() {
  const list = byId("texts");
  const nShown = list.children.length;
  list.append(...found.slice(nShown, nShown + TEXTS_AT_ONCE).map(textItem));
  byId("more").hidden = list.children.length === found.length;
  return list.children[nShown];
}

// Returns the text as strings and marks, in turn.
function markedText(text) {
  const mentions = text.mentions.filter(chosenMentions() ?? (() => false));
  const parts = [""];
  text.pieces.forEach((piece, place) => {
    const mention = mentions.find(([, , first, end]) => first <= place && place < end);
    if (!mention) parts[parts.length - 1] += piece;
    else parts.push(element("mark", { className: ["warm", "none", ""][mention[1] + 1] }, piece), "");
  });
  return parts;
}

function shortened(part) {
  if (typeof part !== "string" || part.length < 3 * CONTEXT) return part;
  const characters = [...part];
  return `${characters.slice(0, CONTEXT).join("")} […] ${characters.slice(-CONTEXT).join("")}`;
}

function textItem(text) {
  const whole = markedText(text);
  const parts = byId("search").value ? whole : whole.map(shortened);
  const body = element("p", { className: "text", dir: "auto" }, ...parts);
  const facts = element("p", { className: "quiet" }, "Row ", element("bdi", {}, text.row));
  facets.forEach(({ key, heading, names }, place) => {
    if (!names.has(text.values[place])) return;
    if (key === "period") facts.append(" · ");
    else facts.append(" · ", element("bdi", {}, heading), ": ");
    facts.append(element("bdi", {}, names.get(text.values[place])));
  });
  const buttons = element("span", { className: "together" });
  if (parts.some((part, place) => part !== whole[place])) {
    const onclick = () => body.replaceChildren(...whole);
    buttons.append(element("button", { onclick }, "Whole text"));
  }
  if (data.codebook && chosen("theme") !== null) buttons.append(...verdictButtons(text, chosen("theme")));
  return element("li", { tabIndex: -1 }, body, element("div", { className: "facts" }, facts, buttons));
}

function explore(button) {
  const wanted = JSON.parse(button.dataset.open);
  for (const [key, { select, options }] of choices) {
    const value = wanted[key] ?? "";
    if (key === "theme" || value === "") select.value = value;
    else if (key === "stance") select.value = STANCES[value];
    else select.value = options.find(([, name]) => name === value)[0];
  }
  byId("search").value = "";
  byId("editor").open = "edit" in button.dataset;
  findTexts();
  byId("explorer").showModal();
  byId("explorer").scrollTop = 0;
}

// ---- Correcting themes

// A theme's fate is "keep", "drop", or the number of the theme that it is merged into.
const themes = data.names.map((name) => ({ name, fate: "keep" }));
const unsaved = new Set();

// The theme that stands for this one in the next run, or null. Themes of one name are one.
function successor(topic) {
  const { name, fate } = themes[topic];
  if (fate === "keep") return themes.findIndex((other) => other.fate === "keep" && other.name === name);
  return fate === "drop" ? null : successor(Number(fate));
}

function showTheme() {
  const topic = chosen("theme");
  byId("explored").textContent = topic === null ? "All texts" : data.names[topic];
  byId("editor").hidden = byId("advice").hidden = topic === null || !data.codebook;
  if (byId("editor").hidden) return;
  const fates = [new Option("Keep it", "keep"), new Option("Drop it", "drop")];
  themes.forEach(({ name, fate }, other) => {
    const isOffered = other !== topic && (fate === "keep" || themes[topic].fate === `${other}`);
    if (isOffered) fates.push(new Option(`Merge it into “${name}”`, other));
  });
  byId("fate").replaceChildren(...fates);
  byId("fate").value = themes[topic].fate;
  byId("rename").value = themes[topic].name;
}

function editTheme() {
  const topic = chosen("theme");
  themes[topic] = { name: byId("rename").value.trim() || data.names[topic], fate: byId("fate").value };
  noteCorrection("codebook.csv");
}

function verdictButtons(text, theme) {
  const buttons = ["Wrong", "Right"].map((word, verdict) => element("button", {
    title: `This text is ${verdict ? "" : "not "}about the theme`,
    onclick() {
      text.verdicts ??= new Map();
      if (text.verdicts.get(theme) === verdict) text.verdicts.delete(theme);
      else text.verdicts.set(theme, verdict);
      showPressed();
      noteCorrection("coded.csv");
    },
  }, word));
  const showPressed = () => buttons.forEach((button, verdict) => (
    button.setAttribute("aria-pressed", text.verdicts?.get(theme) === verdict)
  ));
  showPressed();
  return [buttons[1], buttons[0]];
}

function noteCorrection(file) {
  unsaved.add(file);
  let nEdited = 0;
  themes.forEach(({ name }, topic) => {
    const next = successor(topic);
    const tag = document.querySelector(`#topic-${topic} .edit`);
    tag.hidden = next === topic && name === data.names[topic];
    tag.textContent = next === null ? "to be dropped" : `to become “${themes[next].name}”`;
    nEdited += !tag.hidden;
  });
  const nMarked = texts.reduce((sum, text) => sum + (text.verdicts?.size ?? 0), 0);
  byId("tally").textContent = `${counted(nEdited, "theme")} edited, ${counted(nMarked, "mention")} marked.`;
  byId("save-coded").disabled = !nMarked;
}

function parentOf(topic) {
  const given = data.names.indexOf(data.codebook[topic].parent);
  const parent = given < 0 ? null : successor(given);
  return parent === topic ? null : parent;
}

function codebookRows() {
  return data.codebook.flatMap((row, topic) => {
    const next = successor(topic);
    if (next === null) return [];
    // There are two levels only, and a merge may have put the parent under another.
    let parent = parentOf(next);
    if (parent !== null) parent = parentOf(parent) ?? parent;
    const parentName = parent === null || parent === next ? "" : themes[parent].name;
    return { ...row, name: themes[next].name, parent: parentName, kind: data.codebook[next].kind };
  });
}

function codedRows() {
  return texts.filter((text) => text.verdicts).flatMap(({ row, mentions, pieces, verdicts }) => {
    const judged = new Set([...verdicts.keys()].map(successor).filter((next) => next !== null));
    return [...judged].flatMap((next) => {
      // A merged theme is right if any of its parts is, and wrong only if all are.
      const own = mentions.filter(([theme]) => successor(theme) === next).map(([theme]) => verdicts.get(theme));
      if (!own.includes(1) && own.includes(undefined)) return [];
      return { row, name: themes[next].name, correct: Number(own.includes(1)), text: pieces.join("") };
    });
  });
}

function download(file, columns, rows) {
  // As in `as_inert`, an apostrophe keeps a spreadsheet from running a cell as a formula.
  const isFormula = (cell) => /^'*(?:[\t\r]|\s*[=+\-@＝＋－＠])/.test(cell) && !/^[-+]\d[\d.,]*$/.test(cell);
  const quoted = (cell) => `"${isFormula(cell) ? "'" : ""}${cell.replaceAll('"', '""')}"`;
  const lines = [columns, ...rows.map((row) => columns.map((column) => String(row[column])))];
  const csv = lines.map((line) => `${line.map(quoted).join(",")}\r\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", ...csv], { type: "text/csv" }));
  element("a", { href, download: file }).click();
  unsaved.delete(file);
}

// ---- Wiring

// A count of a group or period that the sample missed has nothing to open.
const canOpen = (wanted) => texts.length > 0 && Object.entries(wanted).every(([key, value]) => (
  key === "theme" || key === "stance" || choices.get(key)?.options.some(([, name]) => name === value)
));
for (const count of document.querySelectorAll(".count")) count.disabled = !canOpen(JSON.parse(count.dataset.open));
for (const part of document.querySelectorAll(".scripted")) part.hidden = false;

document.addEventListener("click", ({ target }) => {
  const [button, link] = [target.closest("[data-open]"), target.closest('a[href^="#"]')];
  if (button) explore(button);
  if (link || target === byId("close")) byId("explorer").close();
  if (!link?.hash.startsWith("#topic-")) return;
  for (const part of document.querySelectorAll(`${link.hash} details, details:has(${link.hash})`)) part.open = true;
});
byId("filters").addEventListener("input", findTexts);
byId("more").addEventListener("click", () => showMore().focus());
byId("editor").addEventListener("input", editTheme);
byId("save-codebook")?.addEventListener("click", () => (
  download("codebook.csv", Object.keys(data.codebook[0]), codebookRows())
));
byId("save-coded")?.addEventListener("click", () => (
  download("coded.csv", ["row", "name", "correct", "text"], codedRows())
));
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
addEventListener("beforeprint", () => {
  for (const part of document.querySelectorAll(".printed")) part.open = true;
});
