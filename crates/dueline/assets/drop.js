// Sends a page's `data-drop` form as soon as files are chosen in it, or dropped on the page.

import { first } from "./elements.js";

/** @returns {void} */
export function acceptDrops() {
  document.addEventListener("dragover", (event) => {
    // A browser lets a page have a drop only if it cancels this event.
    if (fileInput() && event.dataTransfer?.types.includes("Files")) {
      event.preventDefault();
    }
  });

  document.addEventListener("drop", (event) => {
    const input = fileInput();
    const files = event.dataTransfer?.files;
    if (input && files?.length) {
      event.preventDefault();
      input.files = files;
      send(input);
    }
  });

  document.addEventListener("change", ({ target }) => {
    const input = fileInput();
    if (input && target === input) {
      send(input);
    }
  });
}

/** @returns {HTMLInputElement | undefined} */
function fileInput() {
  return first(HTMLInputElement, "[data-drop] input[type=file]");
}

/**
 * Sends an input's form, unless a file is too large. The server would break off that upload.
 * @param {HTMLInputElement} input
 * @returns {void}
 */
function send(input) {
  const limit = Number(input.dataset.maxBytes);
  const tooLarge = Array.from(input.files ?? []).find((file) => file.size > limit);
  const mebibytes = limit / 2 ** 20;
  input.setCustomValidity(
    tooLarge ? `${tooLarge.name} is larger than the limit of ${mebibytes} MiB.` : "",
  );
  input.form?.requestSubmit();
}
