// What the pages add to plain HTML: keys, live lists, confirmations and the heartbeat. Each is driven by a data attribute.

const REFRESH_MS = 5000;
const HEARTBEAT_MS = 60000;
const FORECAST_MS = 60000;

/**
 * @template {Element} T
 * @param {new () => T} type
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {T[]}
 */
function all(type, selector, within = document) {
  return [...within.querySelectorAll(selector)].flatMap((element) => (element instanceof type ? [element] : []));
}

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
function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof HTMLElement)) return;
  if (target.matches("input:not([type=checkbox]), select, textarea")) {
    if (key === "Escape") target.blur();
    return;
  }
  const control = all(HTMLElement, "[data-key]").find((element) => element.dataset.key === key);
  if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
  else if (key === "x") all(HTMLElement, "input[name=id]", target.closest("tr") ?? target)[0]?.click();
  else if (control?.matches("input, textarea")) control.focus();
  // A key that is held down must not take one item after another.
  else if (control && !event.repeat) control.click();
  else return;
  event.preventDefault();
}

/**
 * Gives a region new content, and keeps the focus and the ticked boxes.
 * @param {Element} region
 * @param {Element} fresh
 * @returns {void}
 */
function replace(region, fresh) {
  const focused = region.contains(document.activeElement) ? document.activeElement : null;
  const ticked = new Set(all(HTMLInputElement, "input:checked", region).map((box) => box.id));
  region.replaceChildren(...fresh.childNodes);
  for (const box of all(HTMLInputElement, "input[type=checkbox]", region)) box.checked = ticked.has(box.id);
  const same = (/** @type {HTMLElement} */ element) =>
    element.id === focused?.id && element.getAttribute("href") === focused.getAttribute("href");
  all(HTMLElement, "a, input", region).find(same)?.focus({ preventScroll: true });
}

/**
 * Gives regions the content that they have on the page at an address.
 * @param {string} address
 * @param {Element[]} regions
 * @returns {Promise<void>}
 */
async function refresh(address, regions) {
  const response = await fetch(address);
  if (!response.ok || response.redirected) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const region of regions) {
    const fresh = page.getElementById(region.id);
    if (fresh && fresh.innerHTML !== region.innerHTML) replace(region, fresh);
  }
}

/**
 * @param {HTMLElement} warning Shown once the hold is lost.
 * @returns {Promise<void>}
 */
async function heartbeat(warning) {
  const body = new URLSearchParams({ csrf: all(HTMLInputElement, "input[name=csrf]")[0]?.value ?? "" });
  const response = await fetch(warning.dataset.heartbeat ?? "", { method: "POST", body });
  if (response.status < 500) warning.hidden = response.status === 204;
}

/**
 * Repeats a call. One that fails, as it does while the server restarts, is simply made again.
 * @param {number} milliseconds
 * @param {() => Promise<void>} call
 * @returns {void}
 */
function every(milliseconds, call) {
  setTimeout(() => call().catch(() => undefined).finally(() => every(milliseconds, call)), milliseconds);
}

/**
 * Shows those of a schedule's fields that its pattern takes. The others are not sent.
 * @returns {void}
 */
function fitSchedule() {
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
async function preview(form) {
  previewing.abort();
  previewing = new AbortController();
  const body = new URLSearchParams([...new FormData(form), ["do", "preview"]].map((pair) => pair.map(String)));
  const response = await fetch(location.href, { method: "POST", body, signal: previewing.signal });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("preview");
  if (fresh) document.getElementById("preview")?.replaceChildren(...fresh.childNodes);
}

document.addEventListener("keydown", onKey);

document.addEventListener("input", ({ target }) => {
  const form = target instanceof Element ? target.closest("[data-previewed]")?.closest("form") : null;
  fitSchedule();
  if (form) preview(form).catch(() => undefined);
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && target.form?.matches("[data-submit-on-change]")) target.form.requestSubmit();
  if (target instanceof HTMLInputElement && target.matches("[data-select-all]")) {
    for (const box of all(HTMLInputElement, "input[name=id]")) box.checked = target.checked;
  }
});

fitSchedule();
all(HTMLElement, "[aria-invalid], .bare input")[0]?.focus();
// A refused form's page stays as it is, so that the reasons on its rows can be read.
if (document.querySelector("[data-live]") && !document.querySelector(".refused:not([hidden])")) {
  every(REFRESH_MS, async () => (document.hidden ? undefined : refresh(location.href, all(Element, "[data-live]"))));
}
for (const warning of all(HTMLElement, "[data-heartbeat]")) every(HEARTBEAT_MS, () => heartbeat(warning));
for (const region of all(HTMLElement, "[data-from]")) {
  const fill = async () => (document.hidden ? undefined : refresh(region.dataset.from ?? "", [region]));
  fill().catch(() => undefined);
  every(FORECAST_MS, fill);
}
