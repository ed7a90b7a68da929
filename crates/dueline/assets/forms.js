// What forms do before they are sent.

import { all } from "./elements.js";

/**
 * Shows those of a schedule's fields that its pattern takes. The others are not sent.
 * @returns {void}
 */
export function fitSchedule() {
  const pattern = all(HTMLSelectElement, "[name='schedule.every']")[0]?.value ?? "";
  for (const field of all(HTMLElement, "[data-for-every]")) {
    field.hidden = !field.dataset.forEvery?.split(" ").includes(pattern);
    for (const control of field.querySelectorAll("input, select")) control.toggleAttribute("disabled", field.hidden);
  }
}

let previewing = new AbortController();

/**
 * Shows what a form would come to, without saving it.
 * @param {HTMLFormElement} form
 * @returns {Promise<void>}
 */
export async function preview(form) {
  previewing.abort();
  previewing = new AbortController();
  const body = new URLSearchParams([...new FormData(form), ["do", "preview"]].map((pair) => pair.map(String)));
  const response = await fetch(location.href, { method: "POST", body, signal: previewing.signal });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("preview");
  if (fresh) document.getElementById("preview")?.replaceChildren(...fresh.childNodes);
}

/** @type {HTMLInputElement | undefined} */
let lastTicked;

/**
 * Ticks every row for the box in the head, and a range of them with Shift.
 * @param {HTMLInputElement} box
 * @param {boolean} asRange
 * @returns {void}
 */
export function select(box, asRange) {
  const boxes = all(HTMLInputElement, "input[name=id][type=checkbox]");
  const ends = [box, asRange && lastTicked?.isConnected ? lastTicked : box].map((end) => boxes.indexOf(end));
  const chosen = box.matches("[data-select-all]") ? boxes : boxes.slice(Math.min(...ends), Math.max(...ends) + 1);
  for (const other of chosen) other.checked = box.checked;
  lastTicked = boxes.includes(box) ? box : undefined;
  countSelected();
}

/** @returns {void} */
export function countSelected() {
  const count = document.querySelectorAll("input[name=id]:checked").length;
  for (const output of all(HTMLOutputElement, "[data-selected]")) output.value = `${count || "None"} selected`;
}
