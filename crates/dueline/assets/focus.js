// Decides where the focus is when a page opens.

import { all, first } from "./elements.js";

const STORAGE_KEY = "dueline-focus";
/** The controls of the forms that load their own page again: filters and switches. */
const FILTER_CONTROLS =
  ":is(main form[method=get], form[data-submit-on-change]) :is(input, select, button)" +
  ":not([type=hidden])";

/**
 * Notes which control of a filter has the focus, just before the filter loads the page again.
 * @returns {void}
 */
export function rememberFocus() {
  const index = all(Element, FILTER_CONTROLS).findIndex((it) => it === document.activeElement);
  if (index >= 0) {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ path: location.pathname, index }));
  }
}

/**
 * Puts the focus on the first field that was refused, on the sign-in form, or back into the filter.
 * @returns {void}
 */
export function placeFocus() {
  const filterControl = takeRememberedControl();
  const control =
    first(HTMLElement, "[aria-invalid], .bare input:not([type=hidden])") ?? filterControl;
  if (control) {
    focusControl(control);
  }
}

/**
 * Focuses a control, even if it is folded away, with the cursor after its text.
 * @param {HTMLElement} control
 * @returns {void}
 */
export function focusControl(control) {
  control.closest("details")?.toggleAttribute("open", true);
  control.focus();

  // Only the types of input that hold free text have a selection.
  if (control instanceof HTMLInputElement && control.selectionStart !== null) {
    control.setSelectionRange(control.value.length, control.value.length);
  }
}

/** @returns {HTMLElement | undefined} */
function takeRememberedControl() {
  /** @type {{ path: string, index: number } | null} */
  const remembered = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "null");
  sessionStorage.removeItem(STORAGE_KEY);

  if (remembered?.path !== location.pathname) {
    return undefined;
  }
  return all(HTMLElement, FILTER_CONTROLS)[remembered.index];
}
