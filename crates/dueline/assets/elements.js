// What all the scripts ask about the page. The queries are typed, so that the type check knows
// what sort of element a selector finds.

/** Matches the elements in which a key is text, and not a shortcut. */
export const TYPING = "input:not([type=checkbox]), select, textarea, #typed";

/**
 * Returns the elements of a type that match a selector.
 * @template {Element} T
 * @param {new () => T} type
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {T[]}
 */
export function all(type, selector, within = document) {
  const found = [];
  for (const element of within.querySelectorAll(selector)) {
    if (element instanceof type) {
      found.push(element);
    }
  }
  return found;
}

/**
 * Returns the first element of a type that matches a selector.
 * @template {Element} T
 * @param {new () => T} type
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {T | undefined}
 */
export function first(type, selector, within = document) {
  return all(type, selector, within)[0];
}

/**
 * Returns the position of the list's row that has the focus, or -1 if none has. Each row of a list
 * has one link with `data-row`.
 * @returns {number}
 */
export function focusedRowIndex() {
  const links = all(HTMLElement, "[data-row]");
  return links.findIndex((link) => link.closest("tr")?.contains(document.activeElement));
}

/**
 * Parses the page that a response holds.
 * @param {Response} response
 * @returns {Promise<Document>}
 */
export async function parsePage(response) {
  const html = await response.text();
  return new DOMParser().parseFromString(html, "text/html");
}

/**
 * Returns what tells a form from the others on its page: the record that its hidden fields name,
 * and what its buttons do.
 * @param {Element} form
 * @returns {string}
 */
export function formIdentity(form) {
  const recordFields = "input[type=hidden]:not([name=csrf], [data-shown], [data-kept])";
  const fields = all(Element, recordFields, form);
  // The other buttons may come and go with the record's state.
  const firstButton = all(Element, "button[name]", form).slice(0, 1);
  return [...fields, ...firstButton].map(nameAndValue).join("&");
}

/**
 * @param {Element} control
 * @returns {string}
 */
export function nameAndValue(control) {
  return `${control.getAttribute("name")}=${control.getAttribute("value")}`;
}

/**
 * Returns an address that stays in the entity that this page shows, whichever one another tab has
 * switched to.
 * @param {string} address
 * @returns {URL}
 */
export function inShownEntity(address) {
  const url = new URL(address, location.href);
  const entity = first(HTMLElement, "main")?.dataset.workingIn;
  if (entity !== undefined) {
    url.searchParams.set("working_in", entity);
  }
  return url;
}
