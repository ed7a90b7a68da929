// Sends a form that has a file without leaving the page, so that the file stays chosen from one preview to the next.

import { all } from "./elements.js";
import { morph } from "./live.js";

/**
 * @param {HTMLFormElement} form
 * @returns {void}
 */
export function keepFile(form) {
  const [bar] = all(HTMLProgressElement, "progress", form);
  const outcome = document.getElementById("outcome");
  if (!bar || !outcome) return;
  let request = new XMLHttpRequest();

  /** @type {(verb: string) => void} */
  const send = (verb) => {
    const body = new FormData(form);
    body.append("do", verb);
    request.abort();
    const own = (request = new XMLHttpRequest());
    own.open("POST", form.action);
    own.responseType = "document";
    own.upload.onprogress = ({ loaded, total }) => (loaded < total ? (bar.value = loaded / total) : bar.removeAttribute("value"));
    own.onloadend = () => (bar.hidden = own === request);
    own.onerror = () => (outcome.textContent = "The file could not be sent. If it has changed since you chose it, choose it again.");
    own.onload = () => {
      if (own.responseURL !== form.action) return location.assign(own.responseURL);
      const refusal = own.responseXML?.querySelector("[role=alert], .bare");
      const fresh = own.responseXML?.getElementById("outcome");
      outcome.querySelector(":scope > [role=alert]")?.remove();
      if (own.status === 200 && fresh) morph(outcome, fresh);
      else outcome.prepend(refusal ?? own.statusText);
    };
    own.send(body);
    bar.hidden = false;
  };

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    send(event.submitter?.getAttribute("value") ?? "preview");
  });
  form.addEventListener("change", ({ target }) => {
    if (!(target instanceof Node && outcome.contains(target))) outcome.replaceChildren();
    if (form.checkValidity()) send("preview");
  });
}
