// A lead looks ahead, and an admin accepts a time that was learned.

import assert from "node:assert/strict";
import { test } from "node:test";
import { demo } from "./support.js";

test("the weeks ahead", async (t) => {
  const { api, signIn } = await demo(t);
  const admin = await signIn("admin");

  await t.test("the Board lists what would help, with the items that it saves", async () => {
    await admin.goto("/board");
    const remedy = admin.locator("details", { hasText: "Review a sanctions hit: saves" });
    await remedy.locator("summary").click();
    await remedy.getByRole("link", { name: "Vessel name matched a list" }).first().waitFor();
  });

  await t.test("the plan changes its rows without a button", async () => {
    await admin.goto("/plan");
    await admin.getByLabel("By").selectOption("team");
    await admin.getByRole("rowheader", { name: "Guarantees" }).first().waitFor();
  });

  await t.test("one click accepts a learned time", async () => {
    const { data } = await api("/report/takes");
    const { learned } = data.find((takes) => takes.action === "credit-amend");
    await admin.goto("/reports");
    const row = admin.getByRole("row", { name: "Amend a letter of credit" });
    await row.getByRole("button", { name: "Accept" }).click();
    await admin.getByText("The action now has the learned time.").waitFor();
    assert.equal((await api("/actions/credit-amend")).takes, learned.takes);
  });
});
