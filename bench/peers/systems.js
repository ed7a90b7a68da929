// Each queue behind the same few calls, through the client that its makers give, and with their settings for speed.

import { Queue, Worker } from "bullmq";
import * as graphile from "graphile-worker";
import { Redis } from "ioredis";
import { PgBoss } from "pg-boss";
import { Pool } from "undici";

/**
 * @typedef {object} System
 * @property {() => Promise<unknown>} send Enqueues one request.
 * @property {(count: number) => Promise<unknown>} sendAll Enqueues many in one call.
 * @property {(batched: boolean, begin: () => void) => Promise<unknown>} work Starts workers, which tell of each request.
 * @property {() => Promise<boolean>} isDone Whether all that was sent is stored as processed.
 */

const PAYLOAD = { credit: "LC-4200", action: "post-entries", amount: "940000.00", currency: "EUR", by: "gateway" };

/** @type {Record<string, (address: string, token: string) => Promise<System>>} */
export const systems = {
  async "graphile-worker"(connectionString) {
    const options = { connectionString, maxPoolSize: 25, logger: new graphile.Logger(() => () => undefined) };
    const utils = await graphile.makeWorkerUtils(options);
    await utils.migrate();
    const query = (/** @type {string} */ sql) => utils.withPgClient((client) => client.query(sql));
    const batching = { localQueue: { size: 500 }, completeJobBatchDelay: 0, failJobBatchDelay: 0 };
    return {
      send: () => utils.addJob("q", PAYLOAD),
      sendAll: (count) => utils.addJobs(Array(count).fill({ identifier: "q", payload: PAYLOAD })),
      async work(batched, begin) {
        // Its plans go by statistics, which a database that was filled a moment ago doesn't have yet.
        await query("ANALYZE");
        const worker = { concurrentJobs: 24, ...(batched ? batching : {}) };
        return graphile.run({ ...options, taskList: { q: begin }, preset: { worker } });
      },
      isDone: async () => (await query("SELECT 1 FROM graphile_worker._private_jobs LIMIT 1")).rows.length === 0,
    };
  },

  async "pg-boss"(connectionString) {
    const boss = await new PgBoss({ connectionString, max: 32 }).start();
    await boss.createQueue("q");
    const options = { batchSize: 1000, localConcurrency: 4, burstWhenBatchFull: true, pollingIntervalSeconds: 0.5 };
    return {
      send: () => boss.send("q", PAYLOAD),
      sendAll: (count) => boss.insert("q", Array(count).fill({ data: PAYLOAD })),
      async work(_, begin) {
        await boss.getDb().executeSql("ANALYZE");
        return boss.work("q", options, async (jobs) => jobs.forEach(begin));
      },
      isDone: async () => (await boss.getDb().executeSql("SELECT 1 FROM pgboss.job WHERE state < 'completed' LIMIT 1")).rows.length === 0,
    };
  },

  async BullMQ(url) {
    const connection = new Redis(url, { maxRetriesPerRequest: null });
    const queue = new Queue("q", { connection });
    return {
      send: () => queue.add("q", PAYLOAD),
      sendAll: (count) => queue.addBulk(Array(count).fill({ name: "q", data: PAYLOAD })),
      work: (_, begin) => new Worker("q", async () => begin(), { connection, concurrency: 32 }).waitUntilReady(),
      isDone: async () => (await queue.getJobCountByTypes("waiting", "active")) === 0,
    };
  },

  async Dueline(url, token) {
    const pool = new Pool(url);
    /** @type {(path: string, body?: object) => Promise<any>} */
    const call = async (path, body) => {
      const request = { path: `/api/v1/queues/q${path}`, headers: { authorization: `Bearer ${token}` } };
      const answer = await pool.request({ ...request, method: body ? "POST" : "GET", body: JSON.stringify(body) });
      if (answer.statusCode >= 300) throw new Error(await answer.body.text());
      return answer.body.json();
    };
    /** @type {(max: number, begin: () => void) => Promise<never>} */
    const worker = async (max, begin) => {
      for (let complete = []; ; ) {
        const { requests } = await call("/checkout", { max, wait: "30s", complete });
        complete = requests.map((/** @type {{ lease: string }} */ { lease }) => (begin(), lease));
      }
    };
    return {
      send: () => call("/requests", { payload: PAYLOAD }),
      sendAll: (count) => call("/requests/bulk", { requests: Array(count).fill({ payload: PAYLOAD }) }),
      work: async (batched, begin) => Array.from({ length: batched ? 4 : 32 }, () => worker(batched ? 1000 : 1, begin)),
      isDone: () => call("").then(({ counts }) => counts.queued + counts.checked_out === 0),
    };
  },
};
