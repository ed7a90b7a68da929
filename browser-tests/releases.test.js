import assert from "node:assert/strict";
import { test } from "node:test";
import { OFFICE, demo, office, press } from "./support.js";

/** @typedef {import("./support.js").Page} Page */

test("an order goes from its message through a return and two signatures", async (t) => {
  const bank = await office(t, OFFICE);
  const gateway = bank.api("gateway");
  await gateway("/orders/ORD-1", { title: "Turbines for Santos", customer: "acme" }, "PUT");
  const message = { type: "MT700", sender: "EXMPDEH0" };
  await gateway("/items", {
    kind: "incoming",
    order: "ORD-1",
    message,
    action: "credit-open",
    amount: "6000000",
    currency: "EUR",
    assignee: "clerk-1",
  });
  const maker = await bank.signIn("clerk-1");
  const first = await bank.signIn("lead-1");
  const second = await bank.signIn("lead-2");
  const openLastStep = async (/** @type {Page} */ page) => {
    await page.goto("/orders/ORD-1");
    await page.getByRole("link", { name: "Turbines for Santos" }).last().click();
  };

  await press(maker, "Take next n");
  await press(maker, "Complete");
  await maker.getByText("now waits for a release").waitFor();
  await openLastStep(maker);
  await maker.getByText("You can't take this item: clerk-1 made or corrected this work.").waitFor();

  await openLastStep(first);
  await first.getByLabel("Reason").fill("One zero too many");
  await press(first, "Return for correction");
  await first.getByText("returned to its maker").waitFor();

  await maker.goto("/work");
  await press(maker, "Take next n");
  await maker.locator("#release").getByText("One zero too many").waitFor();
  const { item: correction } = (await gateway("/releases")).data[0];
  await gateway(`/items/${correction}`, { amount: "600000" }, "PATCH");
  await maker.reload();
  await maker.getByLabel("First signature by").selectOption("lead-2");
  await press(maker, "Complete");
  await maker.getByText("now waits for a release").waitFor();

  for (const [signer, notice] of [
    [second, "waits for the next signature"],
    [first, "the work is released"],
  ]) {
    await openLastStep(signer);
    signer.once("dialog", (dialog) => dialog.accept());
    await press(signer, "Sign s");
    await signer.getByText(notice).waitFor();
  }
  await openLastStep(maker);
  await maker
    .locator("#release")
    .getByText(/level C by lead-2/)
    .waitFor();
  await maker.getByRole("link", { name: "ORD-1" }).click();
  await maker.getByText("Finished").waitFor();
  assert.deepEqual(await maker.locator("tbody td:nth-child(3)").allInnerTexts(), [
    "Done",
    "Returned",
    "Done",
    "Signed",
    "Signed",
  ]);
});

test("a clerk is shown a change before completing, is asked about an amount, and hears of the rejection", async (t) => {
  const bank = await office(t, OFFICE);
  const gateway = bank.api("gateway");
  const credit = {
    kind: "incoming",
    title: "Pumps for Alexandria",
    action: "credit-open",
    amount: "5000",
    currency: "EUR",
  };
  const item = await gateway("/items", { ...credit, assignee: "clerk-1" });
  const maker = await bank.signIn("clerk-1");
  await press(maker, "Take next n");
  await maker.getByLabel("Outcome").fill("Opened");

  await gateway(`/items/${item.id}`, { amount: "900000" }, "PATCH");
  await press(maker, "Complete");
  await maker
    .locator("#changes")
    .getByText(/from 5\s000\sEUR to 900\s000\sEUR/)
    .waitFor();
  assert.equal(await maker.getByLabel("Outcome").inputValue(), "Opened");

  await maker.getByLabel("Final amount").fill("260.000");
  await press(maker, "Complete");
  await maker.getByRole("radio", { name: /^260\s000$/ }).check();
  await press(maker, "Complete");
  await maker.getByText(/260\s000\sEUR/).waitFor();
  const [release] = (await gateway("/releases")).data;
  assert.deepEqual([release.amount, release.levels], ["260000", ["C", "A"]]);

  const signer = await bank.signIn("lead-1");
  await signer.goto(`/items/${release.item}`);
  await signer
    .getByText(/had 900\s000\sEUR until clerk-1 changed it/)
    .first()
    .waitFor();
  await signer.getByLabel("Reason").fill("Not what the customer asked for");
  signer.once("dialog", (dialog) => dialog.accept());
  await press(signer, "Reject");

  const rejection = maker.locator("#rejections").getByText("Not what the customer asked for");
  await rejection.waitFor();
  await maker.getByRole("button", { name: "Acknowledge" }).click();
  await rejection.waitFor({ state: "detached" });
});

test("a clerk keeps the diary and records an absence", async (t) => {
  const { api, signIn } = await demo(t);
  const page = await signIn("tomas");
  await page.goto("/contracts/trade/LC-4103");
  await page.getByRole("link", { name: "New item" }).click();
  await page.getByLabel("Title").fill("Ask for the insurance policy");
  await page.getByLabel("Not before").fill("2040-05-02");
  await page.getByLabel("Time needed,").fill("soon");
  await page.getByRole("button", { name: "Create" }).click();
  await page.locator("[aria-invalid]:focus").fill("20m");
  await page.getByRole("button", { name: "Create" }).click();

  const row = page.getByRole("row", { name: "Ask for the insurance policy" });
  await row.getByRole("link", { name: "trade LC-4103" }).waitFor();
  await row.getByLabel("Date of").fill("2040-06-04");
  await row.getByRole("button", { name: "Move" }).click();
  await row.getByText("Mon 4 Jun 2040", { exact: true }).waitFor();
  page.on("dialog", (dialog) => dialog.accept());
  await row.getByRole("button", { name: "Cancel" }).click();
  await page.getByText("The item is cancelled.").waitFor();

  await page.getByRole("link", { name: "Absences" }).click();
  await page.locator("[name=from_time]").fill("22:00");
  await page.locator("[name=until_time]").fill("23:30");
  await page.getByLabel("Substitute").selectOption({ label: "Aiko Tanabe" });
  await page.getByRole("button", { name: "Record" }).click();
  await page.getByRole("img", { name: "Away 22:00 to 23:30" }).waitFor();
  assert.equal((await api("/absences?user=tomas")).data[0].substitute, "aiko");
});
