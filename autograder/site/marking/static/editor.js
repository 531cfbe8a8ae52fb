// The dialog in which the rubric is changed. What is typed stays in the browser until it is saved or cancelled.

import { $, ask, marker, tell } from "./outbox.js";

const DRAFT = `bvkit-rubric ${location.pathname} ${marker}`;
const form = $("editor").querySelector("form");
const rows = () => [...form.querySelectorAll("fieldset")];
const newId = () => `added-${crypto.randomUUID()}`;
let version;
let outOf;

export async function openEditor(fromMaster) {
  const reply = await ask(fromMaster ? "rubric?master=1" : "rubric");
  const draft = JSON.parse(localStorage.getItem(DRAFT));
  form.reset();
  $("editor-items").innerHTML = reply.html;
  ({ version, points: outOf } = reply);
  tell($("editor-fault"), draft ? "These are your unsaved changes. Cancel discards them." : "");
  if (draft) {
    draft.items.forEach(fillRow);
    ({ version, why: form.elements.why.value } = draft);
  }
  showTotal();
  $("editor").showModal();
}

function readRow({ dataset: { id }, elements: { points, text, note, remove, anew } }) {
  return { id, points: points.value, text: text.value, note: note.value, remove: remove.checked, anew: anew.checked };
}

function fillRow({ id, ...values }) {
  const { elements } = rows().find((row) => row.dataset.id === id) ?? addRow(id);
  for (const [name, value] of Object.entries(values)) elements[name][typeof value === "boolean" ? "checked" : "value"] = value;
}

function addRow(id) {
  const row = form.querySelector("template").content.firstElementChild.cloneNode(true);
  row.dataset.id = id;
  $("editor-items").insertBefore(row, $("removed"));
  return row;
}

const kept = () => rows().map(readRow).filter(({ remove, points, text, note }) => !remove && (points || text || note));

function showTotal() {
  const worths = kept().map(({ points }) => Number(points.replace(",", ".")));
  const total = +worths.reduce((sum, worth) => sum + (worth > 0 ? worth : 0), 0).toFixed(6);
  const rest = total < outOf ? " Nobody could reach full marks." : total > outOf ? ` A mark stops at ${outOf}.` : "";
  tell($("editor-total"), `Total: ${total} of ${outOf}.${rest}`);
  $("editor-total").className = `note ${total < outOf ? "bad" : "good"}`;
  for (const { elements: { text, anew } } of rows()) {
    anew.parentElement.hidden = !text.defaultValue || text.value === text.defaultValue;
    anew.checked &&= !anew.parentElement.hidden;
  }
}

form.oninput = () => {
  showTotal();
  localStorage.setItem(DRAFT, JSON.stringify({ version, why: form.elements.why.value, items: rows().map(readRow) }));
};

function finish() {
  localStorage.removeItem(DRAFT);
  $("editor").close();
}

$("cancel").onclick = finish;
$("add-item").onclick = () => addRow(newId()).elements.points.focus();

form.onsubmit = async (event) => {
  event.preventDefault();
  // An item that asks for something else is a new one, and the old one can be put back.
  const items = kept().map((item) => ({ ...item, id: item.anew ? newId() : item.id }));
  try {
    const detail = await ask("rubric", { rubric: version, items, why: form.elements.why.value });
    finish();
    $("editor").dispatchEvent(new CustomEvent("saved", { detail }));
  } catch (error) {
    tell($("editor-fault"), `Not saved. ${error.message}${await catchUp().catch(() => "")}`);
  }
};

// If the rubric has changed meanwhile, says how it now stands and takes in its new items. What was typed stays.
async function catchUp() {
  const now = await ask("rubric");
  if (now.version === version) return "";
  const theirs = Object.assign(document.createElement("div"), { innerHTML: now.html }).querySelectorAll(":scope > fieldset");
  [...theirs].map(readRow).filter(({ id }) => !rows().some((row) => row.dataset.id === id)).forEach(fillRow);
  ({ version, points: outOf } = now);
  form.oninput();
  return ` It is now: ${now.words}. Yours is above, with any new items of theirs. Save again to replace theirs.`;
}
