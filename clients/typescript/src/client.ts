// The client itself.

import createClient from "openapi-fetch";
import { type Api, type PostToQueue, bodyOf } from "./api.js";
import { Enqueuer } from "./enqueuer.js";
import type { FeedEvent, FeedPage, NewRequest } from "./schema.js";
import { send, sendRequest } from "./send.js";
import { type Handler, type WorkOptions, Worker } from "./worker.js";

export interface Options {
  /** The server's address, such as `https://dueline.bank.example`. */
  url: string;
  token: string;
  /** The entity that calls work in. */
  entity?: string;
  /** The clerk for whom a service calls. */
  onBehalfOf?: string;
  /** For how long a call is tried again, if doing it twice can do no harm. The default is 30. */
  retrySeconds?: number;
}

interface FeedOptions {
  /** A cursor, or `latest`. Without it, the feed starts at its oldest event. */
  after?: string;
  /** Whether to wait for more events, or to end on catching up. The default is to wait. */
  follow?: boolean;
  signal?: AbortSignal;
}

interface Page<Row> {
  data: Row[];
  next?: string | null;
}

export class Dueline {
  /** Calls any route, as in `api.GET("/items/{id}", { params: { path: { id } } })`. */
  readonly api: Api;
  readonly #enqueuers = new Map<string, Enqueuer>();
  readonly #baseUrl: string;
  readonly #headers: Record<string, string>;
  readonly #retryMs: number;

  constructor({ url, token, entity, onBehalfOf, retrySeconds = 30 }: Options) {
    this.#baseUrl = `${url.replace(/\/+$/, "")}/api/v1`;
    this.#retryMs = retrySeconds * 1_000;
    this.#headers = { authorization: `Bearer ${token}` };
    if (entity) this.#headers["dueline-entity"] = entity;
    if (onBehalfOf) this.#headers["dueline-on-behalf-of"] = onBehalfOf;

    this.api = createClient({
      baseUrl: this.#baseUrl,
      headers: this.#headers,
      fetch: (request) => sendRequest(request, this.#retryMs),
    });
  }

  #postTo(queue: string): PostToQueue {
    return async (route, body) => {
      const url = new URL(`${this.#baseUrl}/queues/${encodeURIComponent(queue)}/${route}`);
      const headers = { ...this.#headers, "content-type": "application/json" };
      const reply = await send({ method: "POST", url, headers, body }, this.#retryMs);
      return JSON.parse(reply.body.toString());
    };
  }

  /** Yields the rows of every page of a list. `list` asks for the page after a cursor. */
  async *all<Row>(list: (after?: string) => Promise<{ data?: Page<Row> }>): AsyncGenerator<Row> {
    let page = await bodyOf(list());
    yield* page.data;
    while (page.next && page.data.length > 0) {
      page = await bodyOf(list(page.next));
      yield* page.data;
    }
  }

  /**
   * Enqueues a request, and returns its id once it is committed. Calls that overlap are sent
   * together, in the order in which they were made.
   */
  enqueue(queue: string, request: NewRequest): Promise<string> {
    const enqueuer = this.#enqueuers.get(queue) ?? new Enqueuer(this.#postTo(queue));
    this.#enqueuers.set(queue, enqueuer);
    return enqueuer.add(request);
  }

  /**
   * Runs `handle` for each request of a queue until `signal` is aborted, and returns once the
   * requests in hand are reported. It outlasts a server that is down, and throws any other refusal
   * of a check-out.
   */
  async work(queue: string, handle: Handler, options: WorkOptions = {}): Promise<void> {
    await new Worker(this.#postTo(queue), handle, options).run();
  }

  /** Yields the feed's pages. Store each one's `next` once you have handled its `data`. */
  async *eventPages({ after, follow = true, signal }: FeedOptions = {}): AsyncGenerator<FeedPage> {
    for (;;) {
      // `latest` is resolved without waiting, because a retry of a long wait would skip what came meanwhile.
      const wait = follow && after !== "latest" ? "30s" : undefined;
      const page = await bodyOf(
        this.api.GET("/events", { params: { query: { after, wait } }, signal }),
      );
      yield page;
      if (page.data.length === 0 && !follow) return;
      after = page.next;
    }
  }

  /** Yields the events after a cursor. An event's `id` is a cursor too. */
  async *events(options: FeedOptions = {}): AsyncGenerator<FeedEvent> {
    for await (const page of this.eventPages(options)) yield* page.data;
  }
}
