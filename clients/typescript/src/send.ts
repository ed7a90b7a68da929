// Sends one call, and repeats it where that is safe.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type DuelineError, errorOf, noResponse } from "./errors.js";
import { CREATING_ROUTES } from "./routes.js";

const CREATES = new RegExp(`/api/v1(${CREATING_ROUTES.join("|").replace(/\{\w+\}/g, "[^/]+")})$`);

/** A repeated report finds its leases stale. */
const WORKS_A_QUEUE = /\/queues\/[^/]+\/(complete|fail|extend)$/;

/** A worker asks again by itself, and must be able to stop meanwhile. */
const CHECKS_OUT = /\/queues\/[^/]+\/checkout$/;

/** This is longer than any call may wait for work. */
const TIMEOUT_MS = 90_000;

interface Failure {
  error: DuelineError;
  /** Whether the server is known not to have carried out the call. */
  changedNothing: boolean;
  retryAfterMs: number;
}

/** Returns a successful response, or throws a `DuelineError`. */
export async function send(request: Request, retryMs: number): Promise<Response> {
  const { pathname } = new URL(request.url);
  const creates = request.method === "POST" && CREATES.test(pathname);
  if (creates && !request.headers.has("Idempotency-Key")) {
    request.headers.set("Idempotency-Key", randomUUID());
  }
  const replaces = request.method === "PUT" && !request.headers.has("If-Match");
  const isRepeatable =
    creates || replaces || request.method === "GET" || WORKS_A_QUEUE.test(pathname);

  const body = request.body && (await request.arrayBuffer());
  const giveUpAt = performance.now() + (CHECKS_OUT.test(pathname) ? 0 : retryMs);
  for (let backoff = 100; ; backoff = Math.min(backoff * 2, 5_000)) {
    const outcome = await attempt(request, body);
    if (outcome instanceof Response) return outcome;

    const pause = Math.max(backoff * (1 - Math.random() / 2), outcome.retryAfterMs);
    const mayRepeat = outcome.error.isTemporary && (isRepeatable || outcome.changedNothing);
    if (!mayRepeat || performance.now() + pause > giveUpAt) throw outcome.error;
    await sleep(pause, undefined, { signal: request.signal });
  }
}

async function attempt(request: Request, body: ArrayBuffer | null): Promise<Response | Failure> {
  const { url, method, headers } = request;
  const signal = AbortSignal.any([request.signal, AbortSignal.timeout(TIMEOUT_MS)]);
  try {
    const response = await fetch(url, { method, headers, body, signal });
    if (response.ok) {
      // The body is read here, so that a connection that breaks in the middle of it is retried too.
      return new Response(response.body && (await response.arrayBuffer()), response);
    }
    const error = await errorOf(response);
    const retryAfterMs = 1_000 * (Number(response.headers.get("Retry-After")) || 0);
    return { error, changedNothing: error.code !== "unavailable", retryAfterMs };
  } catch (failure) {
    request.signal.throwIfAborted();
    const cause = (failure as { cause?: NodeJS.ErrnoException }).cause;
    const error = noResponse(`the server gave no response: ${cause ?? failure}`, failure);
    return { error, changedNothing: cause?.code === "ECONNREFUSED", retryAfterMs: 0 };
  }
}
