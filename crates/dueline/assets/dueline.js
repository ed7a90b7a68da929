// The script of every page. The pages work without it, and ask for each thing that it adds by a
// data attribute.

import { restoreDrafts, storeDrafts } from "./drafts.js";
import { acceptDrops } from "./drop.js";
import { all, first, inShownEntity } from "./elements.js";
import { placeFocus, rememberFocus } from "./focus.js";
import {
  preview,
  repeatsLastPress,
  selectRows,
  addCaseFields,
  showActionFields,
  showScheduleFields,
  showSelectedCount,
} from "./forms.js";
import { onKey } from "./keys.js";
import { LivePage, refresh } from "./live.js";
import { uploadInPlace } from "./upload.js";

/** Jobs and queues change too often for the server to announce it, so their pages poll. */
const FAST_POLL_MS = 2000;
/** Other live pages poll too, because a text such as "in 25 min" goes out of date by itself. */
const SLOW_POLL_MS = 30000;
const HEARTBEAT_MS = 60000;
const FORECAST_MS = 60000;

document.addEventListener("keydown", onKey);
document.addEventListener("input", onInput);
document.addEventListener("submit", onSubmit);
document.addEventListener("change", submitOnChange);
document.addEventListener("click", onClick);

restoreDrafts();
acceptDrops();
document.addEventListener("formdata", addCaseFields);
showActionFields();
showScheduleFields();
showSelectedCount();
for (const form of all(HTMLFormElement, "[data-upload]")) {
  uploadInPlace(form);
}
placeFocus();
pinAddress();
startLiveUpdates();
repeat(HEARTBEAT_MS, sendHeartbeat);
startForecast();

/**
 * @param {Event} event
 * @returns {void}
 */
function onInput({ target }) {
  showActionFields();
  showScheduleFields();

  if (!(target instanceof Element)) {
    return;
  }
  const form = target.closest("[data-previewed]")?.closest("form");
  if (form) {
    ignoreFailure(preview(form));
  }
}

/**
 * Asks the question that the pressed button has in `data-confirm`, and keeps what the next page
 * needs of this one.
 * @param {SubmitEvent} event
 * @returns {void}
 */
function onSubmit(event) {
  if (event.submitter?.matches("[data-leads-on]") && repeatsLastPress(event.submitter)) {
    event.preventDefault();
    return;
  }

  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) {
    event.preventDefault();
  }
  askForReason(event);
  if (!event.defaultPrevented && event.target instanceof HTMLFormElement) {
    storeDrafts(event.target);
    rememberFocus();
  }
}

/**
 * Asks the question that the pressed button has in `data-ask-reason`, and sends the answer as the
 * form's `reason`. This is for a row that has no room for a field.
 * @param {SubmitEvent} event
 * @returns {void}
 */
function askForReason(event) {
  const question = event.submitter?.dataset.askReason;
  const field = event.submitter?.closest("form")?.elements.namedItem("reason");
  if (!question || !(field instanceof HTMLInputElement)) {
    return;
  }

  const reason = prompt(question);
  if (reason === null) {
    event.preventDefault();
  } else {
    field.value = reason;
  }
}

/**
 * @param {Event} event
 * @returns {void}
 */
function submitOnChange({ target }) {
  if (target instanceof HTMLSelectElement && target.form?.matches("[data-submit-on-change]")) {
    target.form.requestSubmit();
  }
}

/**
 * @param {MouseEvent} event
 * @returns {void}
 */
function onClick({ target, shiftKey }) {
  if (target instanceof HTMLInputElement && target.matches(".box input")) {
    selectRows(target, shiftKey);
  }
  if (target instanceof HTMLAnchorElement && target.matches("[data-filtered]")) {
    addTypedFilter(target);
  }
}

/**
 * Makes a link follow the filter as it is typed, which may differ from the one that is shown.
 * @param {HTMLAnchorElement} link
 * @returns {void}
 */
function addTypedFilter(link) {
  const form = first(HTMLFormElement, "form.filters");
  if (!form) {
    return;
  }

  const address = new URL(link.href);
  for (const [name, value] of new FormData(form)) {
    address.searchParams.set(name, String(value));
  }
  link.href = address.href;
}

/**
 * A page that chose a record to open names it in its address, so that a refresh shows the same one.
 * @returns {void}
 */
function pinAddress() {
  for (const region of all(HTMLElement, "[data-address]")) {
    history.replaceState(null, "", region.dataset.address);
  }
}

/** @returns {void} */
function startLiveUpdates() {
  // A refused form's page stays as it is, so that the reasons on its rows can be read.
  const wasRefused = document.querySelector(".refused:not([hidden])");
  if (wasRefused || !document.querySelector("[data-live]")) {
    return;
  }

  const streamAddress = first(HTMLElement, "[data-changes]")?.dataset.changes ?? "";
  const page = new LivePage(streamAddress);
  const isPolled = document.querySelector("[data-live=polled]");
  repeat(isPolled ? FAST_POLL_MS : SLOW_POLL_MS, () => page.poll());
}

/**
 * Tells the server that the person still works on the item that they hold, if the page shows one.
 * @returns {Promise<void>}
 */
async function sendHeartbeat() {
  // This element is shown once the hold is lost.
  const warning = first(HTMLElement, "[data-heartbeat]");
  if (!warning) {
    return;
  }

  const address = inShownEntity(warning.dataset.heartbeat ?? "");
  const csrf = first(HTMLInputElement, "input[name=csrf]")?.value ?? "";
  const response = await fetch(address, { method: "POST", body: new URLSearchParams({ csrf }) });

  // A failure of the server says nothing about the hold.
  if (response.status < 500) {
    warning.hidden = response.status === 204;
  }
}

/**
 * Fills the regions that have `data-from` from the pages at those addresses: first the forecast,
 * and then its remedies.
 * @returns {void}
 */
function startForecast() {
  const regions = all(HTMLElement, "[data-from]");
  const addresses = new Set(regions.map((region) => region.dataset.from ?? ""));
  if (addresses.size === 0) {
    return;
  }

  const load = async () => {
    for (const address of addresses) {
      if (!document.hidden) {
        await refresh(address, regions);
      }
    }
  };
  ignoreFailure(load());
  repeat(FORECAST_MS, load);
}

/**
 * Repeats a call, with a pause before each. One that fails, as it does while the server restarts,
 * is simply made again.
 * @param {number} milliseconds
 * @param {() => Promise<void>} call
 * @returns {void}
 */
function repeat(milliseconds, call) {
  setTimeout(async () => {
    await ignoreFailure(call());
    repeat(milliseconds, call);
  }, milliseconds);
}

/**
 * @param {Promise<void>} call
 * @returns {Promise<void>}
 */
function ignoreFailure(call) {
  return call.catch(() => undefined);
}
