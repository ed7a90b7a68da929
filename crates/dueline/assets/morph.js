// Updates a part of the page in place, so that the focus, ticks, typed text, open details and
// scrolling stay. Idiomorph changes the DOM. This file tells it which elements are the same, and
// what belongs to the person rather than the server.

import { all, formIdentity, nameAndValue } from "./elements.js";
import { Idiomorph } from "./vendor/idiomorph.js";

/** The attributes that give a control its default. A browser ignores them once it is edited. */
const DEFAULTS = ["value", "checked", "selected"];

/**
 * Makes a region like its fresh copy, which has the same id. The copy is of no use afterwards.
 * @param {Element} region
 * @param {Element} fresh
 * @returns {void}
 */
export function morph(region, fresh) {
  if (region.isEqualNode(fresh)) {
    return;
  }

  // Idiomorph turns an element without an id into any other of its tag. That could turn a row, a
  // form or a button into that of another record, along with the focus and what was typed. So each
  // element has its path as its id for the duration of the morph.
  replaceIdsWithPaths(region);
  const realIds = replaceIdsWithPaths(fresh);

  Idiomorph.morph(region, fresh, {
    restoreFocus: false,
    callbacks: {
      beforeNodeMorphed: (node, freshNode) => !node.isEqualNode(freshNode),
      beforeAttributeUpdated: mayChangeAttribute,
      afterNodeMorphed: copyDefaults,
    },
  });

  for (const element of region.querySelectorAll("*")) {
    const path = element.getAttribute("id") ?? "";
    setAttribute(element, "id", realIds.get(path) ?? null);
  }
}

/**
 * Gives each element below `parent` an id that says what it and its ancestors stand for.
 * @param {Element} parent
 * @param {Map<string, string | null>} realIds
 * @returns {Map<string, string | null>} The id that each element had, by its path.
 */
function replaceIdsWithPaths(parent, realIds = new Map()) {
  /** @type {Map<string, number>} */
  const occurrences = new Map();

  for (const child of parent.children) {
    // Siblings that are alike, such as two rows that link to one page, are told apart by order.
    const name = `${child.tagName}(${recordOf(child)})`;
    const occurrence = (occurrences.get(name) ?? 0) + 1;
    occurrences.set(name, occurrence);

    const path = `${parent.getAttribute("id")}/${name}${occurrence}`;
    realIds.set(path, child.getAttribute("id"));
    child.setAttribute("id", path);
    replaceIdsWithPaths(child, realIds);
  }
  return realIds;
}

/**
 * Returns what an element stands for, or "" if only its place tells it apart.
 * @param {Element} element
 * @returns {string}
 */
function recordOf(element) {
  if (element.matches("input[type=checkbox], button[name]")) {
    return nameAndValue(element);
  }
  if (element.matches("input[type=hidden], option")) {
    return element.getAttribute("name") ?? element.getAttribute("value") ?? "";
  }
  if (element.hasAttribute("id")) {
    return element.getAttribute("id") ?? "";
  }
  if (element.matches("tr, li")) {
    return element.querySelector("a[href]")?.getAttribute("href") ?? "";
  }
  if (element.matches("form")) {
    return formIdentity(element);
  }
  if (element.matches(".field")) {
    return element.className;
  }
  if (element.matches(".fields")) {
    return element.querySelector(".field")?.className ?? "";
  }
  return "";
}

/**
 * Keeps Idiomorph from closing details, and from setting defaults, because with a default it also
 * overwrites what the person entered.
 * @param {string} name
 * @param {Element} _element
 * @param {"update" | "remove"} change
 * @returns {boolean}
 */
function mayChangeAttribute(name, _element, change) {
  const closesDetails = name === "open" && change === "remove";
  return !closesDetails && !DEFAULTS.includes(name);
}

/**
 * Sets only the attributes, so that a control follows the server until the person edits it.
 * @param {Node} node
 * @param {Node} fresh
 * @returns {void}
 */
function copyDefaults(node, fresh) {
  if (node instanceof Element && fresh instanceof Element && !isPinned(node)) {
    for (const name of DEFAULTS) {
      setAttribute(node, name, fresh.getAttribute(name));
    }
  }
}

/**
 * A `data-kept` field says how things stood when its form appeared, and never changes.
 *
 * A `data-shown` field tells the server what the person saw when they decided. Once they have ticked
 * its row or typed into its form, it keeps its value, so that the server refuses a changed record.
 * @param {Element} element
 * @returns {boolean}
 */
function isPinned(element) {
  if (element.matches("[data-kept]")) {
    return true;
  }
  const scope = element.matches("[data-shown]") ? element.closest("tr, form") : null;
  if (!scope) {
    return false;
  }
  const inputs = all(HTMLInputElement, "input", scope);
  return inputs.some((input) => input.checked || input.value !== input.defaultValue);
}

/**
 * @param {Element} element
 * @param {string} name
 * @param {string | null} value `null` removes the attribute.
 * @returns {void}
 */
function setAttribute(element, name, value) {
  if (value === null) {
    element.removeAttribute(name);
  } else if (value !== element.getAttribute(name)) {
    element.setAttribute(name, value);
  }
}
