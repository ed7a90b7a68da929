// What the pages add to plain HTML. Each thing is asked for by a data attribute.

import { all } from "./elements.js";
import { countSelected, fitSchedule, preview, select } from "./forms.js";
import { onKey } from "./keys.js";
import { follow, refresh } from "./live.js";
import { keepFile } from "./upload.js";

/** What machines do is too much to be told of, so their pages ask. */
const POLL_MS = 2000;
/** Other pages ask too, because "in 25 min" changes by itself. */
const AGEING_MS = 30000;
const HEARTBEAT_MS = 60000;
const FORECAST_MS = 60000;

/**
 * @param {HTMLElement} warning Shown once the hold is lost.
 * @returns {Promise<void>}
 */
async function heartbeat(warning) {
  const body = new URLSearchParams({ csrf: all(HTMLInputElement, "input[name=csrf]")[0]?.value ?? "" });
  const response = await fetch(warning.dataset.heartbeat ?? "", { method: "POST", body });
  if (response.status < 500) warning.hidden = response.status === 204;
}

/**
 * Repeats a call. One that fails, as it does while the server restarts, is simply made again.
 * @param {number} milliseconds
 * @param {() => Promise<void>} call
 * @returns {void}
 */
function every(milliseconds, call) {
  setTimeout(() => call().catch(() => undefined).finally(() => every(milliseconds, call)), milliseconds);
}

document.addEventListener("keydown", onKey);

document.addEventListener("input", ({ target }) => {
  const form = target instanceof Element ? target.closest("[data-previewed]")?.closest("form") : null;
  fitSchedule();
  if (form) preview(form).catch(() => undefined);
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && target.form?.matches("[data-submit-on-change]")) target.form.requestSubmit();
});

document.addEventListener("click", ({ target, shiftKey }) => {
  if (target instanceof HTMLInputElement && target.matches(".box input")) select(target, shiftKey);
});

fitSchedule();
countSelected();
all(HTMLFormElement, "[data-upload]").forEach(keepFile);
all(HTMLElement, "[aria-invalid], .bare input:not([type=hidden])")[0]?.focus();
// A page that chose a record to open names it in its address, so that a refresh shows the same one.
for (const region of all(HTMLElement, "[data-address]")) history.replaceState(null, "", region.dataset.address);
// A refused form's page stays as it is, so that the reasons on its rows can be read.
if (document.querySelector("[data-live]") && !document.querySelector(".refused:not([hidden])")) {
  const update = follow(all(HTMLElement, "[data-changes]")[0]?.dataset.changes ?? "");
  every(document.querySelector("[data-live=polled]") ? POLL_MS : AGEING_MS, update);
}
for (const warning of all(HTMLElement, "[data-heartbeat]")) every(HEARTBEAT_MS, () => heartbeat(warning));
const foreseen = all(HTMLElement, "[data-from]");
if (foreseen[0]) {
  const address = foreseen[0].dataset.from ?? "";
  const fill = async () => (document.hidden ? undefined : refresh(address, foreseen));
  fill().catch(() => undefined);
  every(FORECAST_MS, fill);
}
