// Measures one work on one system, and prints the figure: node measure.js SYSTEM WORK COUNT ADDRESS [TOKEN]

import { setTimeout as pause } from "node:timers/promises";
import { systems } from "./systems.js";

const [name = "", work = "", size = "", address = "", token = ""] = process.argv.slice(2);
const [count, system] = [Number(size), await systems[name]?.(address, token)];
if (!system) throw new Error(`unknown system ${name}`);

/** @type {(since: number) => number} */
const rate = (since) => (count * 1000) / (performance.now() - since);

/** @type {(calls: number, callers: number, call: () => Promise<unknown>) => Promise<number>} */
const produce = async (calls, callers, call) => {
  const started = performance.now();
  const caller = async () => {
    while (calls-- > 0) await call();
  };
  await Promise.all(Array.from({ length: callers }, caller));
  return rate(started);
};

const sendInBatches = () => produce(count / 1000, 1, () => system.sendAll(1000));

/**
 * From the first start, so that making connections is no part of it.
 * @type {(batched: boolean) => Promise<number>}
 */
const drain = async (batched) => {
  await sendInBatches();
  let [started, begun] = [0, 0];
  await system.work(batched, () => void (begun++ || (started = performance.now())));
  while (begun < count || !(await system.isDone())) await pause(2);
  return rate(started);
};

/** @type {Record<string, () => Promise<number | undefined>>} */
const works = {
  Enqueue: () => produce(count, 32, system.send),
  EnqueueBatches: sendInBatches,
  DrainBatches: () => drain(true),
  Drain: () => drain(false),
  async Wake() {
    /** @type {number[]} */
    const delays = [];
    let sent = 0;
    await system.work(false, () => void delays.push(performance.now() - sent));
    for (let number = 1; number <= count; number++) {
      sent = performance.now();
      await system.send();
      do await pause(5);
      while (delays.length < number);
    }
    return delays.sort((a, b) => a - b)[count / 2];
  },
};

console.log(await works[work]?.());
process.exit();
