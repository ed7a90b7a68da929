// Keeps the regions that have `data-live` up to date. The server only says that something has changed. The page then
// reads itself again, and changes no more than differs, so that focus, ticks, typing and scrolling stay.

import { all } from "./elements.js";
import { countSelected } from "./forms.js";

/**
 * Returns what a node stands for, or "" if only its place tells it apart. A refresh never turns a tick, a button, a row
 * or a form into that of another record, because the focus and what was typed would go with it.
 * @param {Node | null} node
 * @returns {string}
 */
function idOf(node) {
  if (!(node instanceof Element)) return "";
  if (node.matches("input[type=checkbox], button[name]")) return fieldOf(node);
  if (node.hasAttribute("id")) return node.getAttribute("id") ?? "";
  if (node.matches("tr, li")) return node.querySelector("a[href]")?.getAttribute("href") ?? "";
  if (!node.matches("form")) return "";
  const record = all(Element, "input[type=hidden]:not([name=csrf])", node);
  if (record.length === 0) return "";
  return [...record, ...all(Element, "button[name]", node)].map(fieldOf).join("&");
}

/**
 * @param {Element} control
 * @returns {string}
 */
function fieldOf(control) {
  return `${control.getAttribute("name")}=${control.getAttribute("value")}`;
}

/**
 * Makes a node like another, whose children it may take. A child with an id stays the same node, wherever it moves.
 * @param {Node} node
 * @param {Node} fresh
 * @returns {void}
 */
export function morph(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (!(node instanceof Element && fresh instanceof Element)) return void (node.nodeValue = fresh.nodeValue);
  for (const name of node.getAttributeNames()) if (name !== "open" && !fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  const wanted = new Set([...fresh.children].map(idOf));
  for (const child of [...node.children]) if (idOf(child) && !wanted.has(idOf(child))) child.remove();
  const named = new Map([...node.children].map((child) => [idOf(child), child]));
  let place = node.firstChild;
  for (const child of [...fresh.childNodes]) {
    const match = idOf(child) ? named.get(idOf(child)) : !idOf(place) && place?.nodeName === child.nodeName ? place : null;
    // Two rows may link to the same page.
    named.delete(idOf(child));
    if (match) morph(match, child);
    if (match && match === place) place = place.nextSibling;
    else node.insertBefore(match ?? child, place);
  }
  while (node.lastChild && place?.isConnected) node.lastChild.remove();
}

/**
 * Gives regions the content that they have on the page at an address.
 * @param {string} address
 * @param {Element[]} regions
 * @returns {Promise<void>}
 */
export async function refresh(address, regions) {
  const response = await fetch(address);
  if (response.status >= 500) throw new Error(response.statusText);
  if (response.redirected) return location.assign(response.url);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const focused = document.activeElement;
  const row = all(HTMLElement, "[data-row]").findIndex((link) => link.closest("tr")?.contains(focused));
  for (const region of regions) {
    const fresh = page.getElementById(region.id);
    if (fresh) morph(region, fresh);
  }
  // Where the row that had the focus has gone, the one in its place gets it.
  const heir = focused?.isConnected || row < 0 ? focused : all(HTMLElement, "[data-row]").slice(0, row + 1).pop();
  if (heir instanceof HTMLElement && heir !== document.activeElement) heir.focus({ preventScroll: true });
  countSelected();
}

/**
 * Listens while the page can be seen. A browser has few connections for a server, and hidden tabs must not use them up.
 * @param {string} stream
 * @returns {() => Promise<void>} Brings the page up to date, and listens again if the stream was given up.
 */
export function follow(stream) {
  /** @type {EventSource | undefined} */
  let source;
  let [isBusy, isStale] = [false, false];
  const update = async () => {
    isStale = true;
    if (isBusy) return;
    for (isBusy = true; isStale; ) {
      isStale = false;
      const reached = await refresh(location.href, all(Element, "[data-live]")).then(() => true, () => false);
      document.getElementById("offline")?.toggleAttribute("hidden", reached);
    }
    isBusy = false;
  };
  const listen = () => {
    source?.close();
    if (document.hidden) return;
    source = new EventSource(stream);
    source.onmessage = source.onerror = update;
  };
  listen();
  document.addEventListener("visibilitychange", listen);
  addEventListener("beforeunload", () => source?.close());
  return async () => {
    if (source?.readyState === EventSource.CLOSED) listen();
    if (!document.hidden) await update();
  };
}
