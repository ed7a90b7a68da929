// A live refresh never changes which record a button or a focused row stands for.

import assert from "node:assert/strict";
import { test } from "node:test";
import { OFFICE, office, press } from "./support.js";

/**
 * Serves an office with a manager whose step always fails, because a task returns no list of results.
 * @param {import("node:test").TestContext} t
 */
async function officeWithManager(t) {
  const harbour = await office(t, OFFICE);
  const api = harbour.api("admin");
  await api("/managers/m", { step: { task: "nothing" }, per: "batch" }, "PUT");
  const startGroup = (/** @type {string[]} */ names) => {
    const batches = names.map((name) => ({
      manager: "m",
      executions: [{ step_transaction: name }],
    }));
    return api("/event-groups", { batches, dispatch: true });
  };
  return { api, startGroup, page: await harbour.signIn("admin") };
}

test("Bypass acts on the execution that was opened, whatever a refresh brings", async (t) => {
  const { api, startGroup, page } = await officeWithManager(t);
  await startGroup(["book", "print"]);
  let group;
  do {
    group = await api("/event-groups/1");
  } while (group.state !== "failed");
  await page.goto("/executions/1");
  await page.getByRole("heading", { name: "book" }).waitFor();
  await page.getByLabel("Result (optional)").fill("booked by hand");

  // The first failure of the group is now another execution.
  await api("/executions/1/put-off", { until: "2099-01-01" });
  await page.locator(".tree").getByText("Waiting").waitFor();
  page.on("dialog", (dialog) => dialog.accept());

  // The result was typed for a failed execution, so the change is pointed out first.
  await press(page, "Bypass");
  await page.getByText("The execution has changed, so nothing was done.").waitFor();
  await Promise.all([page.waitForEvent("load"), press(page, "Bypass")]);

  assert.equal((await api("/executions/1")).result, "booked by hand");
  assert.equal((await api("/executions/2")).state, "failed");
});

test("the focus stays on its event group when a new one moves the rows", async (t) => {
  const { startGroup, page } = await officeWithManager(t);
  await startGroup(["book"]);
  await page.goto("/executions");
  await page.getByRole("link", { name: "Group 1" }).focus();

  await startGroup(["print"]);
  await page.getByRole("link", { name: "Group 2" }).waitFor();

  assert.equal(await page.locator(":focus").innerText(), "Group 1");
});

test("a focused Pause doesn't become Resume when someone else pauses the job", async (t) => {
  const { api, page } = await officeWithManager(t);
  await api("/jobs/j", { schedule: { every: "manual" }, step: { task: "nothing" } }, "PUT");
  await page.goto("/jobs/j");
  await page.getByRole("button", { name: "Pause" }).focus();

  await api("/jobs/j/pause", {});
  await page.getByRole("button", { name: "Resume" }).waitFor();

  assert.equal(await page.locator("button:focus").count(), 0);
});
