// Tests the installed package against the real binary, on PostgreSQL if DUELINE_TEST_POSTGRES is set.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { BadSignature, Dueline, RetryAfter, verifyWebhook } from "dueline-client";

const BINARY = process.env.DUELINE_BINARY;
const POSTGRES = process.env.DUELINE_TEST_POSTGRES;
const OFFICE = fileURLToPath(new URL("../../../examples/host/office.toml", import.meta.url));

const folder = mkdtempSync(join(tmpdir(), "dueline-"));
const schema = `test_${randomUUID().replaceAll("-", "")}`;
const env = { DUELINE_DATABASE: POSTGRES ? `${POSTGRES}?schema=${schema}` : join(folder, "t.db") };
execFileSync(BINARY, ["init", OFFICE], { env });
const token = String(execFileSync(BINARY, ["token", "create", "host"], { env })).trim();

const flags = ["--listen", "127.0.0.1:0", "--allow-host", "127.0.0.1", "--log", "error"];
const server = spawn(BINARY, ["serve", ...flags], { env, stdio: ["ignore", "pipe", "inherit"] });
const [firstLine] = await once(createInterface(server.stdout), "line");
const url = firstLine.split(" ").at(-1);
const dueline = new Dueline({ url, token });
const { api } = dueline;

after(async () => {
  server.kill();
  await once(server, "exit");
  rmSync(folder, { recursive: true });
});

/** @type {(body?: object) => Promise<string>} */
async function newQueue(body = {}) {
  const key = randomUUID();
  await api.PUT("/queues/{key}", { params: { path: { key } }, body });
  return key;
}

/** @type {(key: string, id: string) => Promise<any>} */
async function stored(key, id) {
  return (await api.GET("/queues/{key}/requests/{id}", { params: { path: { key, id } } })).data;
}

/**
 * Serves `onRequest` until the test ends, and returns its URL.
 * @type {(t: import("node:test").TestContext, onRequest: import("node:http").RequestListener) => Promise<string>}
 */
async function serving(t, onRequest) {
  const peer = createServer(onRequest).listen(0, "127.0.0.1");
  t.after(() => peer.close().closeAllConnections());
  await once(peer, "listening");
  return `http://127.0.0.1:${peer.address().port}`;
}

/**
 * Returns a client whose calls go through a proxy. The proxy passes each on, and loses the response
 * if `isLost` says so when it is given the call's last path segment.
 * @type {(t: import("node:test").TestContext, isLost: (route: string) => boolean) => Promise<Dueline>}
 */
async function throughProxy(t, isLost) {
  const proxy = await serving(t, async (request, response) => {
    const { method, headers } = request;
    const { authorization, "idempotency-key": key } = headers;
    const passedOn = await fetch(url + request.url, {
      method,
      headers: { authorization, "idempotency-key": key },
      body: await text(request),
    });
    if (isLost(request.url.split("/").at(-1))) response.destroy();
    else response.writeHead(passedOn.status).end(await passedOn.text());
  });
  return new Dueline({ url: proxy, token });
}

test("overlapping enqueues share a call, keep their order, and outlast a lost response", async (t) => {
  let calls = 0;
  const unlucky = await throughProxy(t, () => ++calls === 1);
  const key = await newQueue();

  const numbers = [...Array(250).keys()];
  const ids = await Promise.all(numbers.map((payload) => unlucky.enqueue(key, { payload })));

  assert.equal(calls, 2);
  const listed = [];
  const list = (after) =>
    api.GET("/queues/{key}/requests", { params: { path: { key }, query: { after } } });
  for await (const request of dueline.all(list)) listed.push(request.id);
  assert.deepEqual(listed, ids);
  assert.equal((await stored(key, ids[249])).payload, 249);
});

test("a bad request fails only its own caller, with a typed error", async () => {
  const key = await newQueue();
  const requests = [{ payload: 1 }, { payload: 2, priority: 0 }, { payload: 3n }, { payload: 4 }];

  const outcomes = await Promise.allSettled(
    requests.map((request) => dueline.enqueue(key, request)),
  );

  assert.equal(outcomes[1].reason.code, "invalid");
  assert.match(outcomes[1].reason.errors[0].field, /priority/);
  assert.ok(outcomes[2].reason instanceof TypeError);
  assert.equal((await stored(key, outcomes[0].value)).payload, 1);
  assert.equal((await stored(key, outcomes[3].value)).payload, 4);
  await assert.rejects(dueline.work("none", console.log), { name: "DuelineError", status: 404 });
});

test("a post that isn't safe to repeat is not repeated", async (t) => {
  let calls = 0;
  const broken = await serving(t, (_, response) => {
    calls += 1;
    response.writeHead(502).end();
  });

  await assert.rejects(new Dueline({ url: broken, token }).api.POST("/items/next"), {
    code: "unavailable",
  });
  assert.equal(calls, 1);
});

test("a worker reports results and every sort of failure", async () => {
  const key = await newQueue({ backoff: "1h" });
  const handlers = {
    good: () => [1],
    silent: () => {},
    throws: () => assert.fail("it broke"),
    later: () => Promise.reject(new RetryAfter(86_400, "closed")),
    huge: () => "x".repeat(2 ** 20),
  };
  const ids = await Promise.all(
    Object.keys(handlers).map((payload) => dueline.enqueue(key, { payload })),
  );

  const stop = new AbortController();
  const handle = ({ payload }) => {
    stop.abort();
    return handlers[payload]();
  };
  await dueline.work(key, handle, { signal: stop.signal });

  const [good, silent, throws, later, huge] = await Promise.all(ids.map((id) => stored(key, id)));
  assert.deepEqual([good.result, silent.state], [[1], "processed"]);
  assert.match(throws.errors[0].error, /it broke/);
  assert.equal(Date.parse(later.due_at) - Date.parse(later.errors[0].at), 86_400_000);
  assert.match(huge.errors[0].error, /1 MiB/);
});

test("a busy worker completes requests with its next check-out, and the last ones apart", async (t) => {
  const routes = [];
  const watched = await throughProxy(t, (route) => {
    routes.push(route);
    return false;
  });
  const key = await newQueue();
  const ids = await Promise.all(
    [1, 2, 3, 4, 5, 6].map((payload) => dueline.enqueue(key, { payload })),
  );

  const stop = new AbortController();
  const handle = ({ payload }) => {
    if (payload === 6) stop.abort();
  };
  await watched.work(key, handle, { concurrency: 2, signal: stop.signal });

  assert.deepEqual(routes, ["checkout", "checkout", "checkout", "complete"]);
  for (const id of ids) assert.equal((await stored(key, id)).state, "processed");
});

test("a worker whose check-out is refused still reports what it has finished", async () => {
  const key = await newQueue();
  const id = await dueline.enqueue(key, { payload: 1 });

  const giveQueueAProcessor = async () => {
    const body = { processor: { task: "nothing" } };
    await api.PUT("/queues/{key}", { params: { path: { key } }, body });
  };
  await assert.rejects(dueline.work(key, giveQueueAProcessor, { concurrency: 1 }), {
    code: "has-processor",
  });

  const { state, attempts } = await stored(key, id);
  assert.deepEqual([state, attempts], ["processed", 1]);
});

test("a stopping worker keeps its leases, tells of a lost one, and takes no more", async () => {
  const key = await newQueue({ checkout_limit: "2s", max_attempts: 1 });
  const names = ["slow", "taken away", "waiting"];
  const ids = await Promise.all(names.map((payload) => dueline.enqueue(key, { payload })));

  const stop = new AbortController();
  const handle = async ({ id, payload }, lost) => {
    stop.abort();
    if (payload === "slow") {
      // This waits for twice the length of the lease.
      await api.GET("/events", { params: { query: { after: "latest", wait: "4s" } } });
    } else {
      const isLost = once(lost, "abort");
      await api.POST("/queues/{key}/requeue", { params: { path: { key } }, body: { ids: [id] } });
      await isLost;
    }
  };
  await dueline.work(key, handle, { concurrency: 2, signal: stop.signal });

  const requests = await Promise.all(ids.map((id) => stored(key, id)));
  const outcomes = requests.map(({ state, attempts }) => `${state} ${attempts}`);
  assert.deepEqual(outcomes, ["processed 1", "queued 1", "queued 0"]);
});

test("the feed and a signed webhook tell of the same event", async (t) => {
  let receive;
  const received = new Promise((resolve) => (receive = resolve));
  const host = await serving(t, async (request, response) => {
    receive({ body: await text(request), headers: request.headers });
    response.end();
  });
  const queue = await newQueue({ processor: { http: host } });
  const trigger = { on: "item-created", queue };
  await api.PUT("/triggers/{key}", { params: { path: { key: "tell" } }, body: trigger });
  const { data: start } = await api.GET("/events", { params: { query: { after: "latest" } } });

  const following = dueline.events({ after: start.next }).next();
  await api.POST("/items", { body: { kind: "incoming", title: "Grüße", data: { any: [1] } } });

  const { body, headers } = await received;
  const { secret } = (await api.GET("/webhook-secret")).data;
  assert.deepEqual(verifyWebhook(secret, body, headers).data, (await following).value.data);
  assert.throws(() => verifyWebhook(secret, `${body} `, headers), BadSignature);
});
