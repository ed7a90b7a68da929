// A lead goes from an empty database and their spreadsheet to an office at work.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { OFFICE, TRACKER, emptyServer, number, office, press } from "./support.js";

/** @typedef {import("./support.js").Page} Page */

/**
 * Chooses a CSV file with this text in the page's upload form.
 * @param {Page} page
 * @param {string} text
 */
function chooseFile(page, text) {
  const file = { name: "tracker.csv", mimeType: "text/csv", buffer: Buffer.from(text) };
  return page.locator("input[type=file]").setInputFiles(file);
}

/**
 * Answers the first page, for an office that is always open.
 * @param {Page} page
 */
async function createOffice(page) {
  await page.getByLabel("The office's name").fill("Harbour Trade");
  await page.getByLabel("Time zone").selectOption("Europe/Berlin");
  await page.getByLabel("Currency").fill("EUR");
  for (const day of ["Sat", "Sun"]) await page.getByLabel(day, { exact: true }).check();
  await page.getByLabel("Opens at").fill("00:00");
  await page.getByLabel("Closes at").fill("24:00");
  await page.getByLabel("Your name").fill("Lena Vogt");
  await page.getByLabel("User name").fill("lena");
  await page.getByLabel("Deal work to me too").uncheck();
  for (const field of await page.locator("input[type=password]").all())
    await field.fill("one of my own");
  await press(page, "Create the office");
}

test("an empty database and a tracker become an office in which a clerk finishes an item", async (t) => {
  const server = await emptyServer(t);
  const lead = await server.open();
  await lead.goto(server.link);
  await createOffice(lead);

  await lead.getByLabel("Your tracker").setInputFiles(TRACKER);
  await lead.getByText("Nobody would be there").waitFor();
  await lead.getByLabel("Name for ENQUIRY").fill("Answer an enquiry");
  await lead.getByLabel("Name for acme", { exact: true }).fill("Acme Shipping");
  await lead.getByLabel("Add people").fill("Ana Sousa");
  await press(lead, "Preview");
  await lead.locator("#staff").getByText("in Documentary credits").waitFor();
  await press(lead, "Set up the office with 3 of the rows");

  const credentials = lead.getByRole("row", { name: "Ana Sousa" }).locator("code");
  await credentials.first().waitFor();
  const [user, oneTime] = await credentials.allInnerTexts();
  await lead.getByRole("link", { name: "Go to the Board" }).click();
  // The fourth item is the alert that the tracker's dollars have no rate yet.
  assert.equal(await number(lead, "#open"), 4);
  for (const [collection, count] of Object.entries({ actions: 2, customers: 2, teams: 1 })) {
    await lead.goto(`/settings/${collection}`);
    assert.equal(await lead.locator("tbody tr").count(), count, collection);
  }

  const ana = await server.open(user, oneTime);
  await ana.getByLabel("Current").fill(oneTime);
  for (const field of await ana.getByLabel("New password").all()) await field.fill("Ana's own one");
  await press(ana, "Change password");
  await ana.getByText("Your password is changed.").waitFor();
  await ana.goto("/work");
  await ana.getByRole("link", { name: "Import credit for steel coils" }).click();
  await ana.getByText("Aurora").waitFor();
  await ana.getByRole("button", { name: "Take in hand" }).click();
  await press(ana, "Complete");
  await ana.getByText("The item is completed.").waitFor();

  await lead.goto("/board");
  assert.equal(await number(lead, "#open"), 3);
  await lead.goto(server.link);
  await lead.getByText("has been set up already").waitFor();
});

test("a lead imports a tracker, undoes that, and next week updates it", async (t) => {
  const bank = await office(t, OFFICE);
  const lead = await bank.signIn("lead-1");
  lead.on("dialog", (dialog) => dialog.accept());
  const tracker = readFileSync(TRACKER, "utf8");

  await lead.goto("/imports");
  await chooseFile(lead, tracker);
  await press(lead, "Import 3 rows");
  await press(lead, "Undo the import");
  await lead.getByText("The import is undone").waitFor();

  await lead.goto("/imports");
  await chooseFile(lead, tracker);
  await lead.getByLabel("Remarks").selectOption("Remarks=description");
  await lead.getByRole("cell", { name: "Call first" }).waitFor();
  await press(lead, "Import 3 rows");
  await lead.getByText("The import is complete.").waitFor();

  await lead.goto("/imports");
  await chooseFile(lead, tracker.replace("Call first", "Call twice"));
  await lead.getByText("as the last one with these headers").waitFor();
  assert.ok(await lead.getByLabel("Update the items").isChecked());
  await lead.getByText("The row changes its item: description").waitFor();
  await press(lead, "Import 1 row");
  await lead.getByText("The import is complete.").waitFor();

  const { data: items } = await bank.api("gateway")("/items?kind=incoming");
  assert.deepEqual(
    items.map((/** @type {{ description: string }} */ item) => item.description),
    ["Call twice", null, null],
  );
});
