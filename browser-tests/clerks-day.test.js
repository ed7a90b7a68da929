// Waiting, notes, hand-overs, corrections and the search, as a clerk and a lead use them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { demo, navigateByKey, press } from "./support.js";

test("a clerk lets an item wait, finds it again, resumes it and hands it over", async (t) => {
  const { api, signIn } = await demo(t);
  const fields = { title: "Röder's letter", sla: "gold", assignee: "tomas", action: "enquiry" };
  const item = await api("/items", { kind: "registered", ...fields });
  const page = await signIn("tomas");

  await page.goto(`/items/${item.id}`);
  await navigateByKey(page, "t");
  await page.keyboard.type("wThe applicant's answer");
  await page
    .locator("#wait")
    .getByText(/The clock runs on.* at the latest/)
    .waitFor();
  await navigateByKey(page, "Enter");
  await page.locator("#waiting tr", { hasText: "The applicant's answer" }).waitFor();
  assert.equal(await page.locator(`#row-${item.id}`).count(), 0);

  await page.keyboard.type("froeder");
  await navigateByKey(page, "Enter");
  await page.keyboard.press("j");
  await navigateByKey(page, "Enter");
  await page.keyboard.type("m<b>She rang</b>");
  await press(page, "Add the note");
  await page.locator("#history blockquote", { hasText: "<b>She rang</b>" }).waitFor();
  await page.waitForLoadState();
  await navigateByKey(page, "w");

  await page.keyboard.press("h");
  const offered = await page.getByLabel("Colleague").locator("option").allInnerTexts();
  assert.match(offered[1], /\(.*free\)$/);
  assert.ok(!offered.some((name) => name.includes("Jonas")));
  await page.getByLabel("Colleague").selectOption("aiko");
  await press(page, "Hand over");
  await page.getByText("The item is handed over.").waitFor();
  const handedOver = await api(`/items/${item.id}`);
  assert.deepEqual([handedOver.assignee, handedOver.waiting], ["aiko", null]);
});

test("a clerk corrects their entry without undoing what changed meanwhile", async (t) => {
  const { api, signIn } = await demo(t);
  const page = await signIn("tomas");
  await page.waitForLoadState();
  await navigateByKey(page, "a");
  await page.keyboard.type("Leter");
  await page.getByLabel("Received").fill("2020-01-06");
  await page.getByLabel("Amount").fill("100");
  await page.getByLabel("Currency").fill("EUR");
  await navigateByKey(page, "Enter");
  const id = page.url().match(/items\/(\d+)/)[1];
  await page.getByText("Mon 6 Jan 2020 00:00").waitFor();

  await navigateByKey(page, "e");
  await page.getByLabel("Title").fill("Letter");
  await api(`/items/${id}`, { amount: "200" }, "PATCH");
  await press(page, "Save");
  await page.getByRole("heading", { name: "What changed" }).waitFor();
  assert.equal(await page.getByLabel("Title").inputValue(), "Letter");
  await press(page, "Save");

  await page.getByText("changed its title from “Leter” to “Letter”").waitFor();
  assert.match((await api(`/items/${id}`)).amount, /^200/);

  page.on("dialog", (dialog) => dialog.accept());
  await page.getByText("Cancel your entry").click();
  await press(page, "Cancel the item");
  await page.getByText("The item is cancelled.").waitFor();

  await page.goto("/work?text=letter+nothing");
  await page.getByRole("link", { name: "also finished ones" }).click();
  await page.getByRole("heading", { name: "Search" }).waitFor();
});

test("a lead moves a deadline and restores it", async (t) => {
  const { api, signIn } = await demo(t);
  const item = await api("/items", { kind: "registered", title: "t" });
  const page = await signIn("mara");
  await page.goto(`/items/${item.id}`);

  await page.getByText("Move the deadline, as a lead").click();
  await page.getByLabel("New deadline").fill("2001-01-01");
  await page.getByLabel("Why it moves").fill("Agreed");
  await press(page, "Move the deadline");
  await page.getByText("Due: is before the item was received.").waitFor();
  await page.getByLabel("New deadline").fill("2090-01-02");
  await press(page, "Move the deadline");
  await page.getByText("Originally due").waitFor();

  await page.getByText("Move the deadline, as a lead").click();
  await page.getByLabel("Why it moves").fill("A mistake");
  await press(page, "Restore the original");
  await page.getByText("The original deadline is restored.").waitFor();
  assert.equal((await api(`/items/${item.id}`)).due_at, item.due_at);
});
