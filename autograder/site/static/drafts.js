// Keeps what is typed into a form until it has been saved: through a refusal, a reload, or the saving of
// another form. It is kept for this tab alone, and only for fields that were changed.
"use strict";
{
  const user = document.currentScript.dataset.user;
  const KEY = "bvkit-drafts";
  const kept = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");
  // `drafts` are by page, form and field. `sent` is the page and form that were last submitted.
  const state = !user || kept.user === user ? { drafts: {}, ...kept } : { user, drafts: {} };
  const save = () => sessionStorage.setItem(KEY, JSON.stringify(state));

  const isTick = (field) => ["checkbox", "radio"].includes(field.type);
  const valueOf = (field) => (isTick(field) ? field.checked : field.value);
  const nameOf = (field) => (isTick(field) ? `${field.name}=${field.value}` : field.name);
  const isTyped = (field) => field.name && field.matches("input, select, textarea")
    && !["hidden", "file", "password", "submit"].includes(field.type);

  // A form that was saved leads on to a page that reports no failure.
  const wasLedOn = performance.getEntriesByType("navigation")[0]?.redirectCount > 0;
  if (wasLedOn && !document.querySelector(".note[role=alert]")) delete state.drafts[state.sent];
  delete state.sent;
  save();

  const forms = [...document.querySelectorAll("form[method=post][action]:not([data-download])")];
  for (const form of user ? forms : []) {
    const action = form.getAttribute("action");
    const twins = forms.filter((other) => other.getAttribute("action") === action);
    const place = `${location.pathname} ${action} ${twins.indexOf(form)}`;
    const fields = [...form.elements].filter(isTyped);
    const asServed = new Map(fields.map((field) => [field, valueOf(field)]));
    const changed = () => fields.filter((field) => valueOf(field) !== asServed.get(field));
    const remember = () => {
      state.drafts[place] = Object.fromEntries(changed().map((field) => [nameOf(field), valueOf(field)]));
      save();
    };

    const draft = state.drafts[place] ?? {};
    for (const field of fields.filter((each) => Object.hasOwn(draft, nameOf(each)))) {
      field[isTick(field) ? "checked" : "value"] = draft[nameOf(field)];
    }
    if (changed().length) {
      for (const field of changed()) field.closest("details")?.setAttribute("open", "");
      const note = Object.assign(document.createElement("p"), { className: "note warn" });
      const discard = Object.assign(document.createElement("button"), { type: "button", className: "quiet" });
      discard.append("Discard it");
      note.append("What you typed here is not saved yet. ", discard);
      form.before(note);
      discard.addEventListener("click", () => {
        form.reset();
        remember();
        note.remove();
      });
    }
    form.addEventListener("input", remember);
    form.addEventListener("submit", (event) => {
      if (event.defaultPrevented) return;
      state.sent = place;
      if ("signOut" in form.dataset) state.drafts = {};
      save();
    });
  }
}
