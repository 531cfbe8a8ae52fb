// The rubric beside the answer: its ticks, the typed score, the comment, and the comments offered again.

import { $, ask, tell } from "./outbox.js";

const MOST_OFFERS = 4;
export const items = () => [...$("rubric").querySelectorAll(".item")];
let outOf = 0;
let earlier = [];

export function readForm() {
  const shares = {};
  for (const item of items()) {
    if (item.querySelector(".whole").checked) shares[item.dataset.id] = 1;
    if (item.querySelector(".half").checked) shares[item.dataset.id] = 0.5;
  }
  const score = $("score").value.trim() || ($("zero").checked ? "0" : "");
  return { shares, score, comment: $("comment").value, alone: !$("together").checked };
}

export function fillForm({ shares, score, comment, alone }) {
  tick(shares ?? {});
  $("zero").checked = score === "0" && !Object.keys(shares ?? {}).length;
  $("score").value = $("zero").checked ? "" : score;
  $("comment").value = comment;
  $("together").checked = !alone;
  update();
}

// Says what differs from the rubric that was shown, and holds back saving until the marker has read that.
export function setRubric({ html, points, by }) {
  const { shares } = readForm();
  const hadFocus = $("rubric").contains(document.activeElement);
  const before = items().map(({ dataset }) => dataset);
  $("rubric").innerHTML = html;
  $("notices").replaceChildren($("rubric").querySelector(".notices"));
  const changes = before.length ? differences(before, shares) : [];
  if (changes.length) announce(`${by || "The master notebook"} changed the rubric.`, changes);
  if (before.length && points !== outOf) announce("The points changed.", [`The question is worth ${points}, not ${outOf}.`]);
  $("out-of").textContent = outOf = points;
  tick(shares);
  showSum();
  if (hadFocus) $("paper").focus();
}

function differences(before, shares) {
  const after = items().map(({ dataset }) => dataset);
  const gone = before.filter(({ id }) => !after.some((item) => item.id === id));
  const lines = gone.map(({ id, text }) => `“${text}” is removed${shares[id] ? ", and your tick with it" : ""}.`);
  after.forEach(({ id, text, note, points }, at) => {
    const was = before.findIndex((item) => item.id === id);
    if (was < 0) return lines.push(`Item ${at + 1}, “${text}”, is new.`);
    if (was !== at) lines.push(`“${text}” is now item ${at + 1}, not ${was + 1}.`);
    if (points !== before[was].points) lines.push(`Item ${at + 1} is worth ${+points}, not ${+before[was].points}.`);
    if (text !== before[was].text || note !== before[was].note) lines.push(`Item ${at + 1} is reworded.`);
  });
  return lines;
}

function announce(what, lines) {
  const [heading, list] = $("rubric-changed").children;
  heading.textContent = `${what} Check your ticks before you save.`;
  list.append(...lines.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
  $("rubric-changed").hidden = false;
  $("rubric-changed").scrollIntoView({ block: "nearest" });
}

$("noted").onclick = () => {
  $("rubric-changed").hidden = true;
  $("rubric-changed").querySelector("ul").replaceChildren();
  tell($("fault"), "");
  $("paper").focus({ preventScroll: true });
};

function tick(shares) {
  for (const item of items()) {
    item.querySelector(".whole").checked = shares[item.dataset.id] === 1;
    item.querySelector(".half").checked = shares[item.dataset.id] === 0.5;
  }
}

// The site works the score out again. This is only so that the marker sees it, or its fault, at once.
export function reckon() {
  const { shares, score } = readForm();
  if (score) {
    const typed = /^[+-]?(\d+[.,]?\d*|[.,]\d+)$/.test(score) ? Number(score.replace(",", ".")) : NaN;
    if (Number.isNaN(typed)) return { fault: `“${score}” is not a number. Type one such as 1.5 or 1,5.` };
    if (typed < 0 || typed > outOf) return { fault: `The score must be from 0 to ${outOf}, and ${typed} is not.` };
    return { score: typed, note: $("score").value.trim() && "as typed" };
  }
  if (!Object.keys(shares).length) return { fault: "Tick an item, type a score, or press 0 for none of these." };
  const sum = +items().reduce((all, { dataset }) => all + dataset.points * (shares[dataset.id] ?? 0), 0).toFixed(6);
  const kept = Math.min(Math.max(sum, 0), outOf);
  return { score: kept, note: kept === sum ? "" : `(items: ${sum})` };
}

function showSum() {
  const { score, note } = reckon();
  $("sum").textContent = score ?? "–";
  $("sum-note").textContent = note ?? "";
  const ticked = items().flatMap((item, at) => (item.querySelector(":checked") ? at + 1 : []));
  $("ticked").textContent = ticked.length ? `, with item ${ticked.join(", ")}` : "";
}

function update() {
  showSum();
  offer();
  tell($("fault"), "");
}

$("mark").addEventListener("input", ({ target }) => {
  if (target === $("zero") && target.checked) {
    tick({});
    $("score").value = "";
  } else if (target === $("score") || target.matches(".whole, .half")) {
    $("zero").checked = false;
    if (target !== $("score")) $("score").value = "";
    for (const other of target.closest(".item")?.querySelectorAll("input") ?? []) other.checked &&= other === target;
  }
  update();
});

export async function loadComments() {
  earlier = (await ask("comments").catch(() => null))?.comments ?? earlier;
  if (!$("offers").contains(document.activeElement)) offer();
}

export function remember(comment) {
  earlier = [...new Set([...comment.split("\n\n").map((part) => part.trim()), ...earlier])].filter(Boolean);
}

// Offers the earlier paragraphs that have every word of the one being typed.
function offer() {
  const parts = $("comment").value.split("\n\n");
  if (earlier.includes(parts.at(-1).trim())) parts.push("");
  const words = parts.at(-1).toLowerCase().split(/\s+/);
  const fits = (text) => !parts.includes(text) && words.every((word) => text.toLowerCase().includes(word));
  const button = (text) =>
    Object.assign(document.createElement("button"), {
      type: "button",
      textContent: text,
      title: text,
      onclick() {
        $("comment").value = [...parts.slice(0, -1), text].join("\n\n");
        $("comment").dispatchEvent(new Event("input", { bubbles: true }));
        $("paper").focus({ preventScroll: true });
      },
    });
  $("offers").replaceChildren(...earlier.filter(fits).slice(0, MOST_OFFERS).map(button));
}

$("comment").addEventListener("focus", loadComments);
$("mark").addEventListener("keydown", (event) => {
  const { target, key } = event;
  const isOffer = target.parentElement === $("offers");
  const isAtEnd = target === $("comment") && target.selectionStart === target.value.length;
  let next;
  if (key === "ArrowDown") next = isOffer ? target.nextSibling : isAtEnd && $("offers").firstChild;
  if (key === "ArrowUp" && isOffer) next = target.previousSibling ?? $("comment");
  if (!next) return;
  event.preventDefault();
  next.focus();
});
