// Working by keyboard. A control names its key in `data-key`, and a row of a list has `data-row`.

import { TYPING, all, first, focusedRowIndex } from "./elements.js";
import { focusControl } from "./focus.js";

/**
 * @param {KeyboardEvent} event
 * @returns {void}
 */
export function onKey(event) {
  const { target } = event;
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (hasModifier || !(target instanceof HTMLElement)) {
    return;
  }

  const isTyping = target.matches(TYPING);
  if (isTyping) {
    if (event.key === "Escape") {
      target.blur();
    }
    return;
  }

  const wasShortcut = runShortcut(event, target);
  if (wasShortcut) {
    event.preventDefault();
  }
}

/**
 * @param {KeyboardEvent} event
 * @param {HTMLElement} focused
 * @returns {boolean} Whether the key is a shortcut on this page.
 */
function runShortcut(event, focused) {
  switch (event.key) {
    case "j":
      moveFocus(1);
      return true;
    case "k":
      moveFocus(-1);
      return true;
    case "x":
      first(HTMLElement, "input[name=id]", focused.closest("tr") ?? focused)?.click();
      return true;
    default:
      return activateControl(event);
  }
}

/**
 * Moves the focus among the rows of a list. If no row has it, the first gets it.
 * @param {number} step
 * @returns {void}
 */
function moveFocus(step) {
  const current = focusedRowIndex();
  const next = current < 0 ? 0 : current + step;
  all(HTMLElement, "[data-row]")[next]?.focus();
}

/**
 * Focuses the field, or clicks the button or link, that has the pressed key.
 * @param {KeyboardEvent} event
 * @returns {boolean} Whether it did.
 */
function activateControl(event) {
  const controls = all(HTMLElement, "[data-key]:not(:disabled)");
  const control = controls.find((element) => element.dataset.key === event.key);
  if (!control) {
    return false;
  }
  if (control.matches("input, select, textarea")) {
    focusControl(control);
    return true;
  }
  // A key that is held down must not take one item after another.
  if (event.repeat) {
    return false;
  }
  control.click();
  return true;
}
