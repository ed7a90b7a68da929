// Sends a form that has a file without leaving the page, so that the file stays chosen from one
// preview to the next. It uses XMLHttpRequest, because `fetch` doesn't report an upload's progress.

import { first } from "./elements.js";
import { morph } from "./morph.js";

const NOT_SENT =
  "The file could not be sent. If it has changed since you chose it, choose it again.";

/**
 * @param {HTMLFormElement} form
 * @returns {void}
 */
export function uploadInPlace(form) {
  const bar = first(HTMLProgressElement, "progress", form);
  const outcome = document.getElementById("outcome");
  if (!bar || !outcome) {
    return;
  }

  /** @type {XMLHttpRequest | undefined} */
  let latest;

  /** @type {(verb: string) => void} */
  const send = (verb) => {
    const body = new FormData(form);
    body.append("do", verb);

    latest?.abort();
    const request = new XMLHttpRequest();
    latest = request;

    request.open("POST", form.action);
    request.responseType = "document";
    request.upload.onprogress = (event) => showProgress(bar, event);
    request.onload = () => showResponse(request, form, outcome);
    request.onerror = () => {
      outcome.textContent = NOT_SENT;
    };
    request.onloadend = () => {
      bar.hidden = request === latest;
    };
    request.send(body);
    bar.hidden = false;
  };

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    send(event.submitter?.getAttribute("value") ?? "preview");
  });

  form.addEventListener("change", ({ target }) => {
    // The choices in a preview don't apply to another file, or to another kind of import.
    const isInPreview = target instanceof Node && outcome.contains(target);
    if (!isInPreview) {
      outcome.replaceChildren();
    }
    if (form.checkValidity()) {
      send("preview");
    }
  });
}

/**
 * Fills the bar during the upload. While the server checks the file, the bar has no value.
 * @param {HTMLProgressElement} bar
 * @param {ProgressEvent} event
 * @returns {void}
 */
function showProgress(bar, { loaded, total }) {
  if (loaded < total) {
    bar.value = loaded / total;
  } else {
    bar.removeAttribute("value");
  }
}

/**
 * Follows a redirect, shows the new preview, or puts a refusal above the old one.
 * @param {XMLHttpRequest} request
 * @param {HTMLFormElement} form
 * @param {HTMLElement} outcome
 * @returns {void}
 */
function showResponse(request, form, outcome) {
  if (request.responseURL !== form.action) {
    location.assign(request.responseURL);
    return;
  }

  const earlierRefusal = outcome.querySelector(":scope > [role=alert]");
  earlierRefusal?.remove();

  const page = request.responseXML;
  const fresh = page?.getElementById("outcome");
  if (request.status === 200 && fresh) {
    morph(outcome, fresh);
  } else {
    const refusal = page?.querySelector("[role=alert], .bare");
    outcome.prepend(refusal ?? request.statusText);
  }
}
