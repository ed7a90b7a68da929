// An admin erases a customer's finished work, and an auditor still sees who did it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { OFFICE, office, press } from "./support.js";

test("an admin sees what an erasure covers, and confirms it", async (t) => {
  const bank = await office(t, OFFICE);
  const clerk = bank.api("clerk-1");
  for (const title of ["Complaint of Mrs Quenneville", "Still open"]) {
    await bank.api("gateway")("/items", { kind: "incoming", title, customer: "acme" });
  }
  await clerk("/items/1/claim", {});
  await clerk("/items/1/complete", {});

  const page = await bank.signIn("admin");
  await page.getByRole("link", { name: "Audit" }).click();
  await page.getByRole("link", { name: "Erase personal data" }).click();
  await page.getByLabel("Or a customer").fill("Acme Shipping");
  await press(page, "See what would go");
  await page.getByText("This covers 1 case").waitFor();
  await page.getByText("left as it is: 1 case").waitFor();

  page.once("dialog", (dialog) => dialog.accept());
  await page.getByLabel("Why").fill("Request 14");
  await press(page, "Erase");
  await page.getByText("The personal data is erased").waitFor();

  await page.goto("/items/1");
  await page.getByText("erased its personal data").waitFor();
  await page.getByText("completed it").waitFor();
  assert.doesNotMatch(await page.content(), /Quenneville/);
});
