// Keeps the regions that have `data-live` up to date. The server only says that something has
// changed. The page then fetches itself again, and changes no more than differs.

import { keepingDrafts, storeDrafts } from "./drafts.js";
import { all, focusedRowIndex, inShownEntity, parsePage } from "./elements.js";
import { showSelectedCount } from "./forms.js";
import { morph } from "./morph.js";

/**
 * Gives regions the content that they have on the page at an address.
 * @param {string} address
 * @param {Element[]} regions
 * @returns {Promise<void>}
 */
export async function refresh(address, regions) {
  const response = await fetch(inShownEntity(address));
  if (response.status >= 500) {
    throw new Error(response.statusText);
  }
  if (response.redirected) {
    storeDrafts();
    location.assign(response.url);
    return;
  }
  const page = await parsePage(response);

  const focused = document.activeElement;
  const rowIndex = focusedRowIndex();
  keepingDrafts(() => {
    for (const region of regions) {
      const fresh = page.getElementById(region.id);
      if (fresh) {
        morph(region, fresh);
      }
    }
  });
  restoreFocus(focused, rowIndex);
  showSelectedCount();
}

/**
 * Gives the focus back to an element that lost it by being moved. If its row has gone, the row
 * that is now in its place gets the focus, or else the last one.
 * @param {Element | null} focused
 * @param {number} rowIndex Where its row was, or -1 if it was in no row.
 * @returns {void}
 */
function restoreFocus(focused, rowIndex) {
  let target = focused;
  if (!focused?.isConnected && rowIndex >= 0) {
    const rows = all(HTMLElement, "[data-row]");
    target = rows[rowIndex] ?? rows.at(-1) ?? null;
  }
  if (target instanceof HTMLElement && target !== document.activeElement) {
    target.focus({ preventScroll: true });
  }
}

/** Refreshes the live regions whenever the server's event stream reports a change. */
export class LivePage {
  #streamAddress;
  /** @type {EventSource | undefined} */
  #stream;
  #isRefreshing = false;
  #isStale = false;

  /** @param {string} streamAddress */
  constructor(streamAddress) {
    this.#streamAddress = streamAddress;
    this.#connect();
    document.addEventListener("visibilitychange", () => this.#connect());
    addEventListener("beforeunload", () => this.#stream?.close());
  }

  /**
   * Brings a visible page up to date, and connects again if the browser has given the stream up.
   * @returns {Promise<void>}
   */
  async poll() {
    if (this.#stream?.readyState === EventSource.CLOSED) {
      this.#connect();
    }
    if (!document.hidden) {
      await this.#update();
    }
  }

  /**
   * Listens only while the page can be seen. A browser has few connections for a server, and
   * hidden tabs must not use them up.
   * @returns {void}
   */
  #connect() {
    this.#stream?.close();
    if (document.hidden) {
      return;
    }
    this.#stream = new EventSource(this.#streamAddress);
    this.#stream.onmessage = () => this.#update();
    // The refresh finds out whether the server can still be reached.
    this.#stream.onerror = () => this.#update();
  }

  /**
   * Runs one refresh at a time. Any number of changes during a refresh cause one more.
   * @returns {Promise<void>}
   */
  async #update() {
    this.#isStale = true;
    if (this.#isRefreshing) {
      return;
    }

    this.#isRefreshing = true;
    while (this.#isStale) {
      this.#isStale = false;
      await refreshOrWarn();
    }
    this.#isRefreshing = false;
  }
}

/**
 * Refreshes the live regions, and shows a warning for as long as that fails.
 * @returns {Promise<void>}
 */
async function refreshOrWarn() {
  const warning = document.getElementById("offline");
  try {
    await refresh(location.href, all(Element, "[data-live], #unread"));
    warning?.toggleAttribute("hidden", true);
  } catch {
    warning?.toggleAttribute("hidden", false);
  }
}
