// Typed queries, so that the type check knows what sort of element a selector finds.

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
