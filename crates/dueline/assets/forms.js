// What forms do before they are sent: hide fields that don't apply, preview, select rows, and
// notice a double click.

import { all, first, nameAndValue, parsePage } from "./elements.js";

/**
 * Shows those of a schedule's fields that its pattern takes. The others are not sent.
 * @returns {void}
 */
export function showScheduleFields() {
  const pattern = first(HTMLSelectElement, "[name='schedule.every']")?.value ?? "";
  for (const field of all(HTMLElement, "[data-for-every]")) {
    const patterns = field.dataset.forEvery?.split(" ") ?? [];
    const isUnused = !patterns.includes(pattern);

    field.hidden = isUnused;
    for (const control of field.querySelectorAll("input, select")) {
      control.toggleAttribute("disabled", isUnused);
    }
  }
}

/**
 * Shows the fields of the action that is chosen for a new item. The others are not sent.
 * @returns {void}
 */
export function showActionFields() {
  const action = first(HTMLSelectElement, "[name=action]")?.value;
  for (const fields of all(HTMLFieldSetElement, "[data-for-action]")) {
    fields.hidden = fields.dataset.forAction !== action;
    fields.disabled = fields.hidden;
  }
}

/**
 * Sends what was typed into an item's fields along with any other form of its page, so that pausing
 * the item or letting it wait can save that.
 * @param {FormDataEvent} event
 * @returns {void}
 */
export function addCaseFields({ target, formData }) {
  const fields = first(HTMLElement, "[data-case-fields]");
  const own = fields?.closest("form");
  const isOtherForm = target instanceof HTMLFormElement && target !== own;
  if (!fields || !own || !isOtherForm || target.action !== own.action || target.method !== "post") {
    return;
  }

  const values = new FormData(own);
  for (const control of all(Element, "[name]", fields)) {
    const name = control.getAttribute("name") ?? "";
    formData.set(name, values.get(name) ?? "");
  }
}

const LAST_PRESS_KEY = "dueline-press";
/** The longest time between the two clicks of a double click. */
const DOUBLE_CLICK_MS = 500;

/**
 * Returns whether a button's press is the second half of a double click whose first half was on
 * the previous page. "Complete and take next" would otherwise complete the next item unseen.
 * @param {HTMLElement} button
 * @returns {boolean}
 */
export function repeatsLastPress(button) {
  const press = { button: nameAndValue(button), path: location.pathname, at: Date.now() };
  /** @type {typeof press | null} */
  const last = JSON.parse(sessionStorage.getItem(LAST_PRESS_KEY) ?? "null");

  const isRepeat =
    last?.button === press.button &&
    last.path !== press.path &&
    press.at - last.at < DOUBLE_CLICK_MS;
  if (!isRepeat) {
    sessionStorage.setItem(LAST_PRESS_KEY, JSON.stringify(press));
  }
  return isRepeat;
}

/** Cancels the preview that is on its way, so that a slow one can't overwrite a later one. */
let pendingPreview = new AbortController();

/**
 * Shows what saving a form would bring about, without saving it.
 * @param {HTMLFormElement} form
 * @returns {Promise<void>}
 */
export async function preview(form) {
  pendingPreview.abort();
  pendingPreview = new AbortController();

  const body = new URLSearchParams();
  for (const [name, value] of new FormData(form)) {
    body.append(name, String(value));
  }
  body.append("do", "preview");

  const { signal } = pendingPreview;
  const response = await fetch(location.href, { method: "POST", body, signal });
  const page = await parsePage(response);
  const fresh = page.getElementById("preview");
  if (fresh) {
    document.getElementById("preview")?.replaceChildren(...fresh.childNodes);
  }
}

/**
 * The row's box that was clicked last, at which a range starts.
 * @type {HTMLInputElement | undefined}
 */
let lastClicked;

/**
 * Follows a click on a checkbox of a list. The box in the head sets every row, and a row's box
 * with Shift sets a range of them.
 * @param {HTMLInputElement} clicked
 * @param {boolean} asRange
 * @returns {void}
 */
export function selectRows(clicked, asRange) {
  const boxes = all(HTMLInputElement, "input[name=id][type=checkbox]");

  let affected = [clicked];
  if (clicked.matches("[data-select-all]")) {
    affected = boxes;
  } else if (asRange && lastClicked?.isConnected) {
    const ends = [boxes.indexOf(lastClicked), boxes.indexOf(clicked)];
    affected = boxes.slice(Math.min(...ends), Math.max(...ends) + 1);
  }
  for (const box of affected) {
    box.checked = clicked.checked;
  }

  lastClicked = boxes.includes(clicked) ? clicked : undefined;
  showSelectedCount();
}

/** @returns {void} */
export function showSelectedCount() {
  const count = document.querySelectorAll("input[name=id]:checked").length;
  for (const output of all(HTMLOutputElement, "[data-selected]")) {
    output.value = count === 0 ? "None selected" : `${count} selected`;
  }
}
