// A queue worker that needs only Node: node worker.js QUEUE, with DUELINE_URL and DUELINE_TOKEN set.

/**
 * @param {string} verb
 * @param {object} body
 * @returns {Promise<any>}
 */
async function call(verb, body) {
  const url = `${process.env.DUELINE_URL}/api/v1/queues/${process.argv[2]}/${verb}`;
  const headers = { authorization: `Bearer ${process.env.DUELINE_TOKEN}` };
  const answer = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
  if (!answer.ok) throw new Error(await answer.text());
  return answer.json();
}

/**
 * Your own work goes here. A request can come twice, so doing it twice must do no harm.
 * @param {{ amounts: number[] }} payload
 * @returns {Promise<number>}
 */
async function work(payload) {
  return payload.amounts.reduce((sum, amount) => sum + amount, 0);
}

for (;;) {
  const { requests } = await call("checkout", { max: 10, wait: "30s" });
  for (const { lease, payload } of requests) {
    await work(payload).then(
      (result) => call("complete", { leases: [lease], result }),
      (error) => call("fail", { leases: [lease], error: String(error) }),
    );
  }
}
