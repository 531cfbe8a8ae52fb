// Small comforts. Every page that uses them also works without them.
"use strict";

const each = (selector, action) => document.querySelectorAll(selector).forEach(action);

each("form[method=post]", (form) => form.addEventListener("submit", (event) => {
  const isRefused = form.dataset.sure && !confirm(form.dataset.sure);
  if (isRefused || form.ariaBusy) return event.preventDefault();
  if (event.defaultPrevented || "download" in form.dataset) return;
  form.ariaBusy = "true";
  // The visitor may stop the page from loading, and want to try again.
  setTimeout(() => { form.ariaBusy = null; }, 10000);
}));

each("input[data-most-bytes]", (input) => input.addEventListener("change", () => {
  const bytes = [...input.files].reduce((sum, file) => sum + file.size, 0);
  const isOver = bytes > input.dataset.mostBytes || input.files.length > input.dataset.mostFiles;
  input.setCustomValidity(isOver ? input.dataset.tooLarge : "");
  input.reportValidity();
}));

each("input[data-most]", (input) => input.addEventListener("input", () => {
  const mark = Number(input.value.replace(",", "."));
  const most = Number(input.dataset.most);
  input.setCustomValidity(mark >= 0 && mark <= most ? "" : `Give a mark from 0 to ${most}.`);
}));

each("input[data-select]", (input) => input.addEventListener("focus", () => input.select()));

each("select[data-own-zone]", (select) => { select.value = Intl.DateTimeFormat().resolvedOptions().timeZone; });

each(".drop", (zone) => {
  const input = zone.querySelector("input");
  zone.addEventListener("dragover", (event) => event.preventDefault());
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    input.files = event.dataTransfer.files;
    input.dispatchEvent(new Event("change"));
  });
});

each("[data-progress]", async (note) => {
  for (let pause = 300; ; pause = Math.min(pause * 1.4, 5000)) {
    await new Promise((resume) => setTimeout(resume, pause));
    const answer = await fetch(note.dataset.progress, { headers: { Accept: "application/json" } }).catch(() => null);
    if (answer?.status === 401 || (answer?.ok && !(await answer.json()).busy)) return location.reload();
  }
});
