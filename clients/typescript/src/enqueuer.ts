// Merges the enqueues of one queue. One call is under way at a time, and the requests that are added
// meanwhile go together in the next, so they keep their order.

import { setImmediate as nextTurn } from "node:timers/promises";
import type { PostToQueue } from "./api.js";
import { DuelineError } from "./errors.js";
import type { NewRequest } from "./schema.js";

const MOST_REQUESTS = 1_000;
const MOST_CHARACTERS = 4_000_000;

interface Pending {
  /** The request as it was when it was added. */
  json: string;
  resolve(id: string): void;
  reject(error: unknown): void;
}

export class Enqueuer {
  #waiting: Pending[] = [];
  #isSending = false;

  constructor(private readonly postToQueue: PostToQueue) {}

  add(request: NewRequest): Promise<string> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ json: JSON.stringify(request), resolve, reject });
      if (!this.#isSending) void this.#sendAll();
    });
  }

  async #sendAll(): Promise<void> {
    this.#isSending = true;
    do {
      // The callers who have just been answered get the time to add their next requests.
      await nextTurn();
      await this.#send(this.#takeBatch());
    } while (this.#waiting.length > 0);
    this.#isSending = false;
  }

  #takeBatch(): Pending[] {
    let count = 0;
    let characters = 0;
    for (const { json } of this.#waiting) {
      if (count === MOST_REQUESTS || characters >= MOST_CHARACTERS) break;
      count += 1;
      characters += json.length;
    }
    return this.#waiting.splice(0, count);
  }

  /** Sends a batch, and answers each of its callers. */
  async #send(batch: Pending[]): Promise<void> {
    try {
      const ids = await this.#post(batch);
      batch.forEach((pending, index) => pending.resolve(ids[index] as string));
    } catch (error) {
      // One bad request refuses the whole call. Halving finds it, and lets the others through.
      if (error instanceof DuelineError && error.isInvalid && batch.length > 1) {
        const half = batch.length >> 1;
        await this.#send(batch.slice(0, half));
        await this.#send(batch.slice(half));
      } else {
        for (const pending of batch) pending.reject(error);
      }
    }
  }

  async #post(batch: Pending[]): Promise<string[]> {
    const requests = batch.map((pending) => pending.json).join(",");
    const body = `{"requests":[${requests}]}`;
    const { ids } = await this.postToQueue<{ ids: string[] }>("requests/bulk", body);
    return ids;
  }
}
