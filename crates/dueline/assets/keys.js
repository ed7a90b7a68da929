// Working by keyboard. A control names its key in `data-key`, and a row of a list has `data-row`.

import { all } from "./elements.js";

/**
 * Moves the focus among the rows of a list.
 * @param {number} step
 * @returns {void}
 */
function move(step) {
  const rows = all(HTMLElement, "[data-row]");
  const current = rows.findIndex((row) => row.closest("tr")?.contains(document.activeElement));
  rows[current < 0 ? 0 : current + step]?.focus();
}

/**
 * @param {KeyboardEvent} event
 * @returns {void}
 */
export function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof HTMLElement)) return;
  if (target.matches("input:not([type=checkbox]), select, textarea")) {
    if (key === "Escape") target.blur();
    return;
  }
  const control = all(HTMLElement, "[data-key]").find((element) => element.dataset.key === key && !element.matches(":disabled"));
  if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
  else if (key === "x") all(HTMLElement, "input[name=id]", target.closest("tr") ?? target)[0]?.click();
  else if (control?.matches("input, textarea")) control.focus();
  // A key that is held down must not take one item after another.
  else if (control && !event.repeat) control.click();
  else return;
  event.preventDefault();
}
