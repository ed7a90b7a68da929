// Adapts each queue system to one small interface, which measure.js runs its workloads against.
//
// Each system is used through its makers' own client, with the settings that they give for speed.
// beanstalkd's makers have none for Node, so it has node-beanstalk.
// Every system has one queue, named "q".

import { Queue, Worker } from "bullmq";
import { Dueline } from "dueline-client";
import * as graphile from "graphile-worker";
import { Redis } from "ioredis";
import { Client as BeanstalkClient } from "node-beanstalk";
import { PgBoss } from "pg-boss";

/**
 * @typedef {object} WorkerOptions
 * @property {boolean} batched Whether to fetch requests in batches, if the system has the choice.
 * @property {() => void} onRequest Is called for each request that reaches a worker.
 */

/**
 * A connection to one queue system.
 * @typedef {object} System
 * @property {() => Promise<unknown>} enqueue Enqueues one request.
 * @property {(count: number) => Promise<unknown>} enqueueBatch Enqueues many requests in one call.
 * @property {(options: WorkerOptions) => Promise<void>} startWorkers Starts workers, which run
 *   until the process ends.
 * @property {() => Promise<boolean>} isDrained Returns whether every request is stored as done.
 */

// The payload of every request. ../src/queues/clients.rs sends the same one.
const PAYLOAD = {
  credit: "LC-4200",
  action: "post-entries",
  amount: "940000.00",
  currency: "EUR",
  by: "gateway",
};

/**
 * @param {string} connectionString
 * @returns {Promise<System>}
 */
async function connectGraphile(connectionString) {
  const silentLogger = new graphile.Logger(() => () => undefined);
  const options = { connectionString, maxPoolSize: 25, logger: silentLogger };
  const utils = await graphile.makeWorkerUtils(options);
  await utils.migrate();

  /** @param {string} sql */
  function query(sql) {
    return utils.withPgClient((client) => client.query(sql));
  }

  return {
    enqueue() {
      return utils.addJob("q", PAYLOAD);
    },

    enqueueBatch(count) {
      return utils.addJobs(Array(count).fill({ identifier: "q", payload: PAYLOAD }));
    },

    async startWorkers({ batched, onRequest }) {
      // Its query plans depend on statistics, which a freshly filled database doesn't have yet.
      await query("ANALYZE");

      const batching = {
        localQueue: { size: 500 },
        completeJobBatchDelay: 0,
        failJobBatchDelay: 0,
      };
      const worker = batched ? { concurrentJobs: 24, ...batching } : { concurrentJobs: 24 };
      await graphile.run({ ...options, taskList: { q: onRequest }, preset: { worker } });
    },

    async isDrained() {
      const { rows } = await query("SELECT 1 FROM graphile_worker._private_jobs LIMIT 1");
      return rows.length === 0;
    },
  };
}

/**
 * @param {string} connectionString
 * @returns {Promise<System>}
 */
async function connectPgBoss(connectionString) {
  const boss = await new PgBoss({ connectionString, max: 32 }).start();
  await boss.createQueue("q");

  return {
    enqueue() {
      return boss.send("q", PAYLOAD);
    },

    enqueueBatch(count) {
      return boss.insert("q", Array(count).fill({ data: PAYLOAD }));
    },

    // These workers always fetch in batches.
    async startWorkers({ onRequest }) {
      await boss.getDb().executeSql("ANALYZE");

      const options = {
        batchSize: 1000,
        localConcurrency: 4,
        burstWhenBatchFull: true,
        pollingIntervalSeconds: 0.5,
      };
      await boss.work("q", options, async (jobs) => jobs.forEach(onRequest));
    },

    async isDrained() {
      const sql = "SELECT 1 FROM pgboss.job WHERE state < 'completed' LIMIT 1";
      const { rows } = await boss.getDb().executeSql(sql);
      return rows.length === 0;
    },
  };
}

/**
 * @param {string} redisUrl
 * @returns {Promise<System>}
 */
async function connectBullMq(redisUrl) {
  const connection = new Redis(redisUrl, { maxRetriesPerRequest: null });
  const queue = new Queue("q", { connection });

  return {
    enqueue() {
      return queue.add("q", PAYLOAD);
    },

    enqueueBatch(count) {
      return queue.addBulk(Array(count).fill({ name: "q", data: PAYLOAD }));
    },

    // These workers always fetch one request at a time.
    async startWorkers({ onRequest }) {
      const worker = new Worker("q", async () => onRequest(), { connection, concurrency: 32 });
      await worker.waitUntilReady();
    },

    async isDrained() {
      const unfinished = await queue.getJobCountByTypes("waiting", "active");
      return unfinished === 0;
    },
  };
}

/**
 * @param {string} address
 * @returns {Promise<System>}
 */
async function connectBeanstalkd(address) {
  const [host, port] = address.split(":");

  async function connect() {
    const client = new BeanstalkClient({ host, port: Number(port) });
    await client.connect();
    return client;
  }

  // A connection carries one command at a time, so each producer and each worker has its own.
  const idleProducers = await Promise.all(Array.from({ length: 32 }, connect));
  const monitor = await connect();

  async function enqueue() {
    const producer = idleProducers.pop() ?? (await connect());
    await producer.put(PAYLOAD, 900);
    idleProducers.push(producer);
  }

  /**
   * @param {BeanstalkClient} worker
   * @param {() => void} onRequest
   */
  async function runWorker(worker, onRequest) {
    while (true) {
      const job = await worker.reserve();
      if (job) {
        onRequest();
        await worker.delete(job.id);
      }
    }
  }

  return {
    enqueue,

    async enqueueBatch(count) {
      for (let sent = 0; sent < count; sent++) {
        await enqueue();
      }
    },

    async startWorkers({ onRequest }) {
      for (const worker of await Promise.all(Array.from({ length: 32 }, connect))) {
        // This is not awaited, because a worker never returns.
        runWorker(worker, onRequest);
      }
    },

    async isDrained() {
      const stats = await monitor.stats();
      return stats["current-jobs-ready"] + stats["current-jobs-reserved"] === 0;
    },
  };
}

/**
 * @param {string} url
 * @param {string} token
 * @returns {Promise<System>}
 */
async function connectDueline(url, token) {
  const dueline = new Dueline({ url, token });
  const params = { path: { key: "q" } };

  return {
    enqueue() {
      return dueline.enqueue("q", { payload: PAYLOAD });
    },

    enqueueBatch(count) {
      const body = { requests: Array(count).fill({ payload: PAYLOAD }) };
      return dueline.api.POST("/queues/{key}/requests/bulk", { params, body });
    },

    // A worker checks out as many requests as it has room for, and reports those that end together.
    async startWorkers({ batched, onRequest }) {
      const workers = batched ? 4 : 1;
      const concurrency = batched ? 1000 : 32;
      for (let started = 0; started < workers; started++) {
        // This is not awaited, because a worker never returns.
        dueline.work("q", onRequest, { concurrency });
      }
    },

    async isDrained() {
      const { data } = await dueline.api.GET("/queues/{key}", { params });
      return data?.counts.queued === 0 && data.counts.checked_out === 0;
    },
  };
}

/**
 * The function that connects to each system, by the name that the Rust benchmark uses for it.
 * @type {Record<string, (address: string, token: string) => Promise<System>>}
 */
export const systems = {
  "graphile-worker": connectGraphile,
  "pg-boss": connectPgBoss,
  BullMQ: connectBullMq,
  beanstalkd: connectBeanstalkd,
  Dueline: connectDueline,
};
