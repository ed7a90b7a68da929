// Keeps what a person has typed when its page or its form goes away: when another form of the page
// is sent, when the sign-in has run out, and when a live update removes the form.
//
// A draft is stored only for the moment between two pages, and only in this tab. A form that the
// server refuses needs none, because the server sends it back filled in.

import { TYPING, all, first, formIdentity } from "./elements.js";

const STORAGE_KEY = "dueline-drafts";
const BOXES = "[type=checkbox], [type=radio]";

/**
 * @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control
 *
 * @typedef {object} Entry What one control held.
 * @property {string} name
 * @property {string} value
 * @property {boolean | null} checked This is `null` unless it is a checkbox or a radio button.
 * @property {string} label This is empty unless it holds text that a person may want to copy.
 *
 * @typedef {object} Draft What one form held.
 * @property {string} form The form's identity.
 * @property {boolean} wasSent
 * @property {Entry[]} entries
 *
 * @typedef {object} Stored
 * @property {string} user
 * @property {string} path
 * @property {boolean} wasInterrupted Whether the server asked for a sign-in, or failed.
 * @property {Draft[]} drafts
 */

/**
 * The drafts whose forms are not on the page.
 * @type {Draft[]}
 */
let orphans = [];

/**
 * Stores the page's drafts, just before the page is left.
 * @param {HTMLFormElement} [sentForm] The form by which it is left.
 * @returns {void}
 */
export function storeDrafts(sentForm) {
  const user = signedInUser();
  if (user === undefined) {
    return;
  }
  if (sentForm?.matches("[action$='/sign-out']")) {
    sessionStorage.removeItem(STORAGE_KEY);
    return;
  }

  const drafts = [...orphans];
  for (const form of postedForms()) {
    const wasSent = form === sentForm;
    if (wasSent || isEdited(form)) {
      drafts.push(draftOf(form, wasSent));
    }
  }
  store({ user, path: location.pathname, wasInterrupted: false, drafts });
}

/**
 * Puts the stored drafts back, if this is the page that they were typed into.
 * @returns {void}
 */
export function restoreDrafts() {
  /** @type {Stored | null} */
  const stored = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "null");
  if (!stored) {
    return;
  }

  // Only the sign-in page and the pages of errors have no user.
  const user = signedInUser();
  if (user === undefined) {
    store({ ...stored, wasInterrupted: true });
    return;
  }

  const isSamePage = stored.path === location.pathname;
  const mayStillReturn = stored.wasInterrupted && !isSamePage && stored.user === user;
  if (!mayStillReturn) {
    sessionStorage.removeItem(STORAGE_KEY);
  }
  if (isSamePage && stored.user === user) {
    orphans = stored.drafts.filter((draft) => stored.wasInterrupted || !draft.wasSent);
    placeOrphans();
  }
}

/**
 * Runs an update of the page, and keeps what was typed into any form that it removes.
 * @param {() => void} update
 * @returns {void}
 */
export function keepingDrafts(update) {
  const edited = postedForms().filter(isEdited);
  const drafts = new Map(edited.map((form) => [form, draftOf(form, false)]));
  const typingIn = first(HTMLElement, `:is(${TYPING}):focus`);

  update();

  for (const [form, draft] of drafts) {
    if (!form.isConnected) {
      orphans.push(draft);
    }
  }
  if (orphans.length > 0) {
    placeOrphans();
  }

  // The keys that the person goes on typing must not become shortcuts.
  if (typingIn && !typingIn.isConnected) {
    (document.getElementById("typed") ?? addCard()).focus();
  }
}

/**
 * Fills each draft into its form. The text that has no place on the page is shown for copying.
 * @returns {void}
 */
function placeOrphans() {
  const forms = postedForms();
  const unplaced = [];
  for (const draft of orphans) {
    const form = forms.find((candidate) => formIdentity(candidate) === draft.form);
    const entries = draft.entries.filter((entry) => !form || !fillIn(form, entry));
    if (entries.some(isText)) {
      unplaced.push({ ...draft, wasSent: false, entries });
    }
  }

  orphans = unplaced;
  showForCopying(orphans.flatMap((draft) => draft.entries).filter(isText));
}

/**
 * @param {HTMLFormElement} form
 * @param {Entry} entry
 * @returns {boolean} Whether the form has the entry's control.
 */
function fillIn(form, entry) {
  const isBox = entry.checked !== null;
  // Several actions may have a field of one name, of which only the chosen action's is sent.
  const controls = controlsOf(form).filter(
    ({ name, value }) => name === entry.name && (!isBox || value === entry.value),
  );

  for (const control of controls) {
    if (control instanceof HTMLInputElement && entry.checked !== null) {
      control.checked = entry.checked;
    } else {
      control.value = entry.value;
    }
    if (isChanged(control)) {
      control.closest("details")?.toggleAttribute("open", true);
    }
  }
  return controls.length > 0;
}

/**
 * @param {Entry[]} entries
 * @returns {void}
 */
function showForCopying(entries) {
  const card = document.getElementById("typed");
  if (entries.length === 0) {
    card?.remove();
    return;
  }

  const texts = entries.map(({ label, value }) => element("p", "text", `${label}: ${value}`));
  (card ?? addCard()).replaceChildren(element("h2", "", "What you typed"), ...texts);
}

/**
 * Adds the card that takes the place of a form that has gone.
 * @returns {HTMLElement}
 */
function addCard() {
  const card = element("section", "card warning", "The item has changed, and your form is gone.");
  card.id = "typed";
  card.tabIndex = -1;
  first(HTMLElement, "main .heading")?.after(card);
  return card;
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {string} textContent
 * @returns {HTMLElement}
 */
function element(tag, className, textContent) {
  return Object.assign(document.createElement(tag), { className, textContent });
}

/**
 * @param {HTMLFormElement} form
 * @param {boolean} wasSent
 * @returns {Draft}
 */
function draftOf(form, wasSent) {
  const entries = [];
  for (const control of controlsOf(form).filter((it) => !it.matches(":disabled"))) {
    const { name, value } = control;
    const isBox = control instanceof HTMLInputElement && control.matches(BOXES);
    const checked = isBox ? control.checked : null;
    entries.push({ name, value, checked, label: labelOfText(control) });
  }
  return { form: formIdentity(form), wasSent, entries };
}

/**
 * Returns the controls that a draft holds. The hidden ones say which version the person saw, so a
 * restored form can't overwrite a later change.
 * @param {HTMLFormElement} form
 * @returns {Control[]}
 */
function controlsOf(form) {
  return [
    ...all(HTMLInputElement, "input[name]:not([name=csrf], [type=password], [type=file])", form),
    ...all(HTMLSelectElement, "select[name]", form),
    ...all(HTMLTextAreaElement, "textarea[name]", form),
  ];
}

/**
 * @param {Control} control
 * @returns {string}
 */
function labelOfText(control) {
  if (control.matches(`select, [type=hidden], ${BOXES}`)) {
    return "";
  }
  const label = control.labels?.[0]?.querySelector("span")?.firstChild?.textContent;
  return label?.trim() ?? control.ariaLabel ?? "";
}

/**
 * @param {Entry} entry
 * @returns {boolean}
 */
function isText(entry) {
  return entry.label !== "" && entry.value.trim() !== "";
}

/**
 * @param {HTMLFormElement} form
 * @returns {boolean}
 */
function isEdited(form) {
  return controlsOf(form).some(isChanged);
}

/**
 * Returns whether a person has typed into a control, or chosen from its list.
 * @param {Control} control
 * @returns {boolean}
 */
function isChanged(control) {
  if (control instanceof HTMLSelectElement) {
    const preset = Array.from(control.options).findIndex((option) => option.defaultSelected);
    return control.selectedIndex !== Math.max(preset, 0);
  }
  return control.value !== control.defaultValue;
}

/** @returns {HTMLFormElement[]} */
function postedForms() {
  return all(HTMLFormElement, "main form[method=post]:not([data-submit-on-change])");
}

/** @returns {string | undefined} */
function signedInUser() {
  return first(HTMLElement, "main")?.dataset.user;
}

/**
 * @param {Stored} stored
 * @returns {void}
 */
function store(stored) {
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(stored));
}
