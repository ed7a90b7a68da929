// A queue worker: node worker.js QUEUE, with DUELINE_URL and DUELINE_TOKEN set. It needs
// clients/typescript.

import { Dueline } from "dueline-client";

/**
 * Your own work goes here. A request can come twice, so doing it twice must do no harm.
 * @param {import("dueline-client").Models.Leased} request
 * @returns {number}
 */
function addUp(request) {
  const { amounts } = /** @type {{ amounts: number[] }} */ (request.payload);
  return amounts.reduce((sum, amount) => sum + amount, 0);
}

const { DUELINE_URL: url = "", DUELINE_TOKEN: token = "" } = process.env;
const stop = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());

await new Dueline({ url, token }).work(process.argv[2] ?? "", addUp, { signal: stop.signal });
