// The steps of a case, its documents and its mail, as clerks and a signer use them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { demo, navigateByKey, press } from "./support.js";

/**
 * Drops a file on a page, as a person would from their desktop.
 * @param {import("playwright-core").Page} page
 * @param {string} name
 * @param {string} content
 * @returns {Promise<void>}
 */
async function drop(page, name, content) {
  await page.waitForLoadState();
  const dataTransfer = await page.evaluateHandle(
    (file) => {
      const transfer = new globalThis.DataTransfer();
      transfer.items.add(new File([file.content], file.name));
      return transfer;
    },
    { name, content },
  );
  await page.dispatchEvent("h1", "drop", { dataTransfer });
}

test("a case goes from New item through its steps to a signer", async (t) => {
  const { api, signIn } = await demo(t);
  const page = await signIn("tomas");
  const openCurrentStep = async (/** @type {typeof page} */ window) => {
    const { data } = await api("/items?text=Cotton");
    await window.goto(`/items/${data[0].id}`);
  };

  await page.goto("/new");
  await page.getByLabel("Title").fill("Cotton");
  assert.ok(await page.getByLabel("Vessel").isHidden());
  await page.getByLabel("Action").selectOption("payment-screen");
  await page.getByLabel("Port of discharge").selectOption("Santos");
  await page.getByLabel("Amount").fill("900");
  await page.getByLabel("Currency").fill("EUR");
  await page.getByLabel("For the person").selectOption("tomas");
  await navigateByKey(page, "Enter");
  await navigateByKey(page, "t");

  // A refusal keeps what was entered.
  await page.getByLabel("Shipped on").fill("2027-01-30");
  await page.getByRole("button", { name: "No match" }).click();
  await page.getByText("Vessel: is required").waitFor();
  assert.equal(await page.getByLabel("Shipped on").inputValue(), "2027-01-30");

  // So does a document that is dropped meanwhile.
  await page.getByLabel("Vessel").fill("<b>Aurora</b>");
  await drop(page, "Invoice.pdf", "%PDF-1.4");
  await page.getByText("The documents are added.").waitFor();
  await page.waitForLoadState();
  assert.equal(await page.getByLabel("Vessel").inputValue(), "<b>Aurora</b>");

  await page.getByRole("button", { name: "No match" }).click();
  await page.getByText("the next one is created").waitFor();
  const { data: steps } = await api("/items?text=Cotton");
  await api(`/items/${steps[0].id}/assign`, { assignee: "tomas" });
  await openCurrentStep(page);
  await navigateByKey(page, "t");
  await page.getByRole("button", { name: "Paid" }).click();
  await page.waitForURL(/notice=to-sign/);

  const signer = await signIn("aiko");
  await openCurrentStep(signer);
  await signer.locator("dd", { hasText: "<b>Aurora</b>" }).waitFor();
  await drop(signer, "Afterthought.txt", "late");
  const documents = signer.locator("#documents li");
  await documents.nth(1).getByText("Added later").waitFor();
  assert.doesNotMatch(await documents.first().innerText(), /Added later/);
});

test("a dropped mail becomes an item, from which a clerk asks back", async (t) => {
  const { api, signIn } = await demo(t);
  const page = await signIn("tomas");
  const mail = "From: carla@dunmore.example\nSubject: <i>Yarn</i>\n\nWhen is it paid?";

  await page.goto("/new");
  await drop(page, "Yarn.eml", mail);
  await page.getByRole("heading", { name: "<i>Yarn</i>" }).waitFor();
  const id = page.url().match(/items\/(\d+)/)[1];
  await page.goto("/new");
  await drop(page, "Yarn again.eml", mail);
  await page.getByText("This mail had arrived before").waitFor();

  await api(`/items/${id}/assign`, { assignee: "tomas" });
  await page.goto(`/items/${id}`);
  await navigateByKey(page, "t");
  await page.keyboard.type("lWhich invoice?");
  assert.equal(await page.getByLabel("To", { exact: true }).inputValue(), "carla@dunmore.example");
  await press(page, "Send the mail");
  await page.locator("#waiting tr", { hasText: "An answer from carla@dunmore.example" }).waitFor();
});

test("an uploaded page is saved and never run, and can be withdrawn", async (t) => {
  const { api, signIn } = await demo(t);
  const item = await api("/items", { kind: "registered", title: "With a page" });
  const page = await signIn("tomas");
  await page.goto(`/items/${item.id}`);
  await drop(page, "Röder.html", "<script>document.title = 'run'</script>");

  const saving = page.waitForEvent("download");
  await page.getByRole("link", { name: "Röder.html" }).click();
  assert.equal((await saving).suggestedFilename(), "Röder.html");

  page.on("dialog", (dialog) => dialog.accept());
  await page.getByText("Withdraw a wrong one").click();
  await page.locator("#withdraw select").selectOption({ index: 1 });
  await page.getByLabel("Why it is withdrawn").fill("Not ours");
  await press(page, "Withdraw");
  await page.locator("#documents li", { hasText: "Not ours" }).waitFor();
  assert.equal(await page.getByRole("link", { name: "Röder.html" }).count(), 0);
});

test("pausing saves the typed fields, and leaves those alone that no control can hold", async (t) => {
  const { api, signIn } = await demo(t);
  const fields = { vessel: "Aurora\nBay" };
  const step = { kind: "registered", title: "t", action: "payment-screen", assignee: "tomas" };
  const item = await api("/items", { ...step, fields });
  const page = await signIn("tomas");
  await page.goto(`/items/${item.id}`);
  await navigateByKey(page, "t");

  // Enter in the amount neither chooses an outcome nor loses the amount.
  await page.getByLabel("Final amount").fill("500");
  await navigateByKey(page, "Enter");
  assert.equal(await page.getByLabel("Final amount").inputValue(), "500");

  await page.getByLabel("Port of discharge").selectOption("Santos");
  await press(page, "Pause");
  await page.waitForURL(/notice=paused/);
  assert.deepEqual((await api(`/items/${item.id}`)).fields, { ...fields, port: "Santos" });
});
