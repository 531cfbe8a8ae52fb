// For the pages that an LMS shows in its own frame.
"use strict";

// Canvas honours a click for five minutes, and then shows an error of its own.
const STALE_AFTER = 4.5 * 60 * 1000;
const opening = document.querySelector("form[data-new-window]");
if (opening && window.top === window) {
  opening.target = "_self";
  opening.submit();
} else if (opening) {
  const loaded = Date.now();
  const replaceBy = (id) => {
    opening.hidden = true;
    document.getElementById(id).hidden = false;
  };
  opening.addEventListener("submit", (event) => {
    const isStale = Date.now() - loaded > STALE_AFTER;
    if (isStale) event.preventDefault();
    replaceBy(isStale ? "stale" : "opened");
  });
}

document.querySelector("form[data-send]")?.submit();

document.querySelector("[data-close]")?.addEventListener("click", () => {
  (window.opener || window.parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
});
