// Sends one call, and repeats it where that is safe.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type DuelineError, errorOf, noResponse } from "./errors.js";
import { type Call, type Reply, exchange } from "./http.js";
import { CREATING_ROUTES } from "./routes.js";

const CREATES = new RegExp(`/api/v1(${CREATING_ROUTES.join("|").replace(/\{\w+\}/g, "[^/]+")})$`);

/** A repeated report finds its leases stale. */
const WORKS_A_QUEUE = /\/queues\/[^/]+\/(complete|fail|extend)$/;

/** A worker asks again by itself, and must be able to stop meanwhile. */
const CHECKS_OUT = /\/queues\/[^/]+\/checkout$/;

interface Failure {
  error: DuelineError;
  /** Whether the server is known not to have carried out the call. */
  changedNothing: boolean;
  retryAfterMs: number;
}

/** Returns a successful reply, or throws a `DuelineError`. */
export async function send(call: Call, retryMs: number): Promise<Reply> {
  const { pathname } = call.url;
  const creates = call.method === "POST" && CREATES.test(pathname);
  if (creates) call.headers["idempotency-key"] ??= randomUUID();
  const replaces = call.method === "PUT" && !call.headers["if-match"];
  const isRepeatable = creates || replaces || call.method === "GET" || WORKS_A_QUEUE.test(pathname);

  const giveUpAt = performance.now() + (CHECKS_OUT.test(pathname) ? 0 : retryMs);
  for (let backoff = 100; ; backoff = Math.min(backoff * 2, 5_000)) {
    const outcome = await attempt(call);
    if (!("error" in outcome)) return outcome;

    const pause = Math.max(backoff * (1 - Math.random() / 2), outcome.retryAfterMs);
    const mayRepeat = outcome.error.isTemporary && (isRepeatable || outcome.changedNothing);
    if (!mayRepeat || performance.now() + pause > giveUpAt) throw outcome.error;
    await sleep(pause, undefined, { signal: call.signal });
  }
}

/** Does what `send` does, with the types of `fetch`. */
export async function sendRequest(request: Request, retryMs: number): Promise<Response> {
  const call = {
    method: request.method,
    url: new URL(request.url),
    headers: Object.fromEntries(request.headers),
    body: request.body ? new Uint8Array(await request.arrayBuffer()) : undefined,
    signal: request.signal,
  };
  const { status, statusText, headers, body } = await send(call, retryMs);

  const pairs = Object.entries(headers).map(([name, value]): [string, string] => [
    name,
    String(value),
  ]);
  return new Response(body.length > 0 ? new Uint8Array(body) : null, {
    status,
    statusText,
    headers: pairs,
  });
}

async function attempt(call: Call): Promise<Reply | Failure> {
  try {
    const reply = await exchange(call);
    if (reply.status < 300) return reply;

    const error = errorOf(reply);
    const retryAfterMs = 1_000 * (Number(reply.headers["retry-after"]) || 0);
    return { error, changedNothing: error.code !== "unavailable", retryAfterMs };
  } catch (failure) {
    call.signal?.throwIfAborted();
    const { code } = failure as NodeJS.ErrnoException;
    const error = noResponse(`the server gave no response: ${failure}`, failure);
    return { error, changedNothing: code === "ECONNREFUSED", retryAfterMs: 0 };
  }
}
