// Runs one workload on one queue system, and prints the result. The Rust benchmark starts it as:
//
//     node measure.js SYSTEM WORKLOAD COUNT ADDRESS [TOKEN]
//
// The workloads are the same as those in ../src/queues/workload.rs. COUNT is how many requests pass
// through the queue. The result is in milliseconds for `Wake`, and otherwise in requests a second.

import { setTimeout as sleep } from "node:timers/promises";
import { systems } from "./systems.js";

/** @typedef {import("./systems.js").System} System */

const BATCH_SIZE = 1000;
const PRODUCERS = 32;

/**
 * Returns how many requests were handled each second, from `startedAt` until now.
 * @param {number} count
 * @param {number} startedAt
 */
function ratePerSecond(count, startedAt) {
  return (count * 1000) / (performance.now() - startedAt);
}

/**
 * Enqueues requests one at a time from many concurrent producers, and returns the rate.
 * @param {System} system
 * @param {number} count
 */
async function enqueueSingly(system, count) {
  const startedAt = performance.now();
  let remaining = count;

  async function produce() {
    while (remaining > 0) {
      remaining -= 1;
      await system.enqueue();
    }
  }

  await Promise.all(Array.from({ length: PRODUCERS }, produce));
  return ratePerSecond(count, startedAt);
}

/**
 * Enqueues requests in batches from one producer, and returns the rate.
 * @param {System} system
 * @param {number} count
 */
async function enqueueInBatches(system, count) {
  const startedAt = performance.now();
  for (let sent = 0; sent < count; sent += BATCH_SIZE) {
    await system.enqueueBatch(BATCH_SIZE);
  }
  return ratePerSecond(count, startedAt);
}

/**
 * Fills the queue, and returns the rate at which workers empty it. The timing starts when the first
 * request reaches a worker, so that it doesn't include making connections.
 * @param {System} system
 * @param {number} count
 * @param {{ batched: boolean }} options
 */
async function drain(system, count, { batched }) {
  await enqueueInBatches(system, count);

  let startedAt = 0;
  let received = 0;
  await system.startWorkers({
    batched,
    onRequest() {
      if (received === 0) {
        startedAt = performance.now();
      }
      received += 1;
    },
  });

  while (received < count || !(await system.isDrained())) {
    await sleep(2);
  }
  return ratePerSecond(count, startedAt);
}

/**
 * Returns the median milliseconds from the start of an enqueue until an idle worker has the
 * request.
 * @param {System} system
 * @param {number} count
 */
async function wakeLatency(system, count) {
  /** @type {number[]} */
  const latencies = [];
  let sentAt = 0;
  await system.startWorkers({
    batched: false,
    onRequest() {
      latencies.push(performance.now() - sentAt);
    },
  });

  for (let sent = 1; sent <= count; sent++) {
    sentAt = performance.now();
    await system.enqueue();

    // Sleep at least once, so that the worker is idle again before the next request.
    do {
      await sleep(5);
    } while (latencies.length < sent);
  }

  latencies.sort((a, b) => a - b);
  return latencies[count / 2];
}

/** @type {Record<string, (system: System, count: number) => Promise<number | undefined>>} */
const workloads = {
  Enqueue: enqueueSingly,
  EnqueueBatches: enqueueInBatches,
  DrainBatches: (system, count) => drain(system, count, { batched: true }),
  Drain: (system, count) => drain(system, count, { batched: false }),
  Wake: wakeLatency,
};

async function main() {
  const commandLine = process.argv.slice(2);
  const [systemName = "", workloadName = "", count = "", address = "", token = ""] = commandLine;

  const connect = systems[systemName];
  if (!connect) {
    throw new Error(`unknown system ${systemName}`);
  }
  const workload = workloads[workloadName];
  if (!workload) {
    throw new Error(`unknown workload ${workloadName}`);
  }

  const system = await connect(address, token);
  console.log(await workload(system, Number(count)));

  // The workers and their connections would keep the process alive.
  process.exit();
}

await main();
