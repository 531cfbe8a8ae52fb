// The dialog in which the rubric is changed.

import { $, ask, tell } from "./outbox.js";

let version;

export async function openEditor(fromMaster) {
  const reply = await ask(fromMaster ? "rubric?master=1" : "rubric");
  version = reply.version;
  $("editor-items").innerHTML = reply.html;
  tell($("editor-fault"), "");
  $("editor").showModal();
}

$("cancel").onclick = () => $("editor").close();

$("add-item").onclick = () => {
  const row = $("editor").querySelector("template").content.firstElementChild.cloneNode(true);
  row.dataset.id = `added-${crypto.randomUUID()}`;
  $("editor-items").append(row);
  row.elements.points.focus();
};

$("editor").onsubmit = async (event) => {
  event.preventDefault();
  const items = [...$("editor").querySelectorAll("fieldset")]
    .filter(({ elements }) => !elements.remove.checked && (elements.points.value || elements.text.value))
    .map(({ dataset, elements: { points, text, note } }) => ({
      id: dataset.id,
      points: points.value,
      text: text.value,
      note: note.value,
    }));
  try {
    const { changed } = await ask("rubric", { rubric: version, items });
    $("editor").close();
    $("editor").dispatchEvent(new CustomEvent("saved", { detail: changed }));
  } catch (error) {
    tell($("editor-fault"), `Not saved. ${error.message}`);
  }
};
