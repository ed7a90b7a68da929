// Runs a function for each request of a queue.

import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { PostToQueue } from "./api.js";
import { Completions } from "./completions.js";
import { DuelineError } from "./errors.js";
import type { Leased, Stale } from "./schema.js";

/** A check-out is never broken off, because that could lose its leases. So it waits only this long. */
const WAIT = "2s";
const LONGEST_RETRY_SECONDS = 7 * 24 * 3600;
/** Leases are extended at least this often, which also keeps the timer within its range. */
const LONGEST_EXTENSION_MS = 3_600_000;

/**
 * What it returns is the request's result, and what it throws is its failure. A request can come
 * twice, so doing it twice must do no harm. `lost` is aborted if the lease ends meanwhile.
 */
export type Handler = (request: Leased, lost: AbortSignal) => unknown;

export interface WorkOptions {
  /** How many requests are handled at once. The default is 10. */
  concurrency?: number;
  /** Stops the worker. */
  signal?: AbortSignal;
  /** Hears of the calls that failed and that the worker goes on after. The default is to log them. */
  onError?: (error: unknown) => void;
}

/** Throw this to fail a request, and to say when it is to be tried again. */
export class RetryAfter extends Error {
  override readonly name = "RetryAfter";

  constructor(
    readonly seconds: number,
    cause = "it asked to be tried later",
  ) {
    super(cause);
  }
}

interface CheckedOut {
  requests: Leased[];
  lease_seconds: number;
}

export class Worker {
  readonly #concurrency: number;
  readonly #onError: (error: unknown) => void;
  /** The requests in hand, by their leases. */
  readonly #running = new Map<string, { done: Promise<void>; lost: AbortController }>();
  #onRoom = () => {};
  #extension?: NodeJS.Timeout;
  #leaseSeconds = 0;
  readonly #completions = new Completions((leases) => this.#completeAll(leases));
  /** Whether the worker is about to check out, and will take the completions along. */
  #willCheckOut = false;

  constructor(
    private readonly postToQueue: PostToQueue,
    private readonly handle: Handler,
    private readonly options: WorkOptions,
  ) {
    this.#concurrency = options.concurrency ?? 10;
    this.#onError = options.onError ?? console.error;
    if (!(this.#concurrency >= 1)) throw new RangeError("concurrency must be at least 1");
  }

  async run(): Promise<void> {
    try {
      while (!this.options.signal?.aborted) {
        await this.#checkOut();
        await this.#waitForRoom();
      }
    } finally {
      this.#completions.reportSoon();
      await Promise.all([...this.#running.values()].map((work) => work.done));
      await this.#completions.finish();
      clearInterval(this.#extension);
    }
  }

  async #waitForRoom(): Promise<void> {
    if (this.#running.size >= this.#concurrency) {
      await new Promise<void>((resolve) => (this.#onRoom = resolve));
    }
    // Requests that end together make room together.
    await nextTurn();
    this.#willCheckOut = false;
  }

  async #checkOut(): Promise<void> {
    const complete = this.#completions.take();
    const body = { complete, max: this.#concurrency - this.#running.size, wait: WAIT };
    try {
      const { requests, lease_seconds } = await this.#post<CheckedOut>("checkout", body);
      this.#willCheckOut = true;
      this.#extendInTime(lease_seconds);
      for (const request of requests) this.#start(request);
    } catch (error) {
      // A check-out is not repeated, but a report is.
      if (complete.length > 0) await this.#completeAll(complete);

      if (!(error instanceof DuelineError && error.isTemporary)) throw error;
      this.#onError(error);
      await sleep(1_000);
    }
  }

  #start(request: Leased): void {
    const lost = new AbortController();
    const done = this.#runAndReport(request, lost.signal)
      .catch(this.#onError)
      .finally(() => {
        this.#running.delete(request.lease);
        this.#onRoom();
      });
    this.#running.set(request.lease, { done, lost });
  }

  async #runAndReport(request: Leased, lost: AbortSignal): Promise<void> {
    let result: unknown;
    try {
      result = await this.handle(request, lost);
      JSON.stringify(result);
    } catch (failure) {
      return this.#fail(request.lease, failure);
    }

    if (result === undefined) {
      this.#completions.add(request.lease);
      if (!this.#willCheckOut) this.#completions.reportSoon();
      return;
    }

    try {
      await this.#post("complete", { leases: [request.lease], result });
    } catch (error) {
      if (!(error instanceof DuelineError && error.isInvalid)) throw error;
      await this.#fail(request.lease, `its result was refused: ${error.message}`);
    }
  }

  async #completeAll(leases: string[]): Promise<void> {
    await this.#post("complete", { leases }).catch(this.#onError);
  }

  async #fail(lease: string, failure: unknown): Promise<void> {
    let retry_after;
    if (failure instanceof RetryAfter) {
      const seconds = Math.min(Math.max(Math.ceil(failure.seconds), 0), LONGEST_RETRY_SECONDS);
      retry_after = `${seconds}s`;
    }
    const body = { leases: [lease], error: String(failure), retry_after };
    await this.#post("fail", body);
  }

  /** Has all leases extended each time that a third of their length has passed. */
  #extendInTime(leaseSeconds: number): void {
    if (leaseSeconds === this.#leaseSeconds) return;
    // The leases in hand keep their length, even if the queue's limit was raised since.
    if (leaseSeconds > this.#leaseSeconds && this.#running.size > 0) return;
    this.#leaseSeconds = leaseSeconds;
    clearInterval(this.#extension);
    const every = Math.min((leaseSeconds * 1_000) / 3, LONGEST_EXTENSION_MS);
    this.#extension = setInterval(() => this.#extend().catch(this.#onError), every);
  }

  async #extend(): Promise<void> {
    const leases = [...this.#running.keys()];
    if (leases.length === 0) return;

    const { stale } = await this.#post<Stale>("extend", { leases });
    for (const lease of stale) this.#running.get(lease)?.lost.abort();
  }

  #post<Body>(route: string, body: object): Promise<Body> {
    return this.postToQueue(route, JSON.stringify(body));
  }
}
