// What every form must survive: being sent twice, a second tab, a lost sign-in and a live update.

import assert from "node:assert/strict";
import { test } from "node:test";
import { OFFICE, navigateByKey, office, press } from "./support.js";

/**
 * Sends a page's form in the background, as the first click of a double click does.
 * @param {import("./support.js").Page} page
 * @param {string} button
 * @returns {Promise<void>}
 */
function sendInBackground(page, button) {
  return page.getByRole("button", { name: button }).evaluate(async (submitter) => {
    const body = new URLSearchParams(new FormData(submitter.form, submitter));
    await fetch(submitter.form.getAttribute("action"), { method: "POST", body });
  });
}

test("a form that is sent twice acts once, and leads to the same page", async (t) => {
  const harbour = await office(t, OFFICE);
  const api = harbour.api("gateway");
  const page = await harbour.signIn("clerk-1");

  for (const title of ["First", "Second"]) {
    await page.goto("/new");
    await page.getByLabel("Title").fill(title);
    await sendInBackground(page, "Create");
    await press(page, "Create");
    await page.getByRole("heading", { name: title }).waitFor();
  }
  await page.goto("/work");
  await sendInBackground(page, "Take next");
  await page.getByRole("button", { name: "Take next" }).click();

  await page.getByLabel("New note").fill("Once");
  await sendInBackground(page, "Add the note");
  await press(page, "Add the note");
  await page.getByText("The note is added.").waitFor();

  const { data } = await api("/items");
  assert.deepEqual(data.map((item) => item.state).sort(), ["held", "open"]);
  assert.equal(await page.locator("blockquote").count(), 1);
});

test("a page stays in its entity when another tab switches", async (t) => {
  const harbour = await office(t, OFFICE);
  const page = await harbour.signIn("clerk-1");
  const switchElsewhere = (/** @type {string} */ value) =>
    page
      .context()
      .addCookies([{ name: "dueline-entity", value, url: new URL("/", page.url()).href }]);

  await switchElsewhere("cairo");
  await page.goto("/new");
  await switchElsewhere("hub");
  await page.getByLabel("Title").fill("For Cairo");
  await press(page, "Create");
  await page.getByRole("heading", { name: "For Cairo" }).waitFor();
  const api = harbour.api("gateway");
  assert.equal((await api("/search")).data[0].entity, "cairo");

  await switchElsewhere("hamburg");
  await page.goto("/work");
  await switchElsewhere("cairo");
  await api("/items", { kind: "incoming", title: "For Hamburg", assignee: "clerk-1" });
  await page.getByRole("link", { name: "For Hamburg" }).waitFor();
  assert.equal(await page.getByRole("link", { name: "For Cairo" }).count(), 0);
});

test("what was typed is still there after signing in again", async (t) => {
  const harbour = await office(t, OFFICE);
  const page = await harbour.signIn("clerk-1");
  await page.goto("/new");
  await page.getByLabel("Title").fill("A long letter");
  await page.getByLabel("Customer").selectOption("acme");
  await page.getByLabel("Description").fill("Two\nlines");

  await page.context().clearCookies();
  await press(page, "Create");
  await page.getByLabel("User name").fill("clerk-1");
  await page.getByLabel("Password").fill("a-long-password");
  await navigateByKey(page, "Enter");

  await press(page, "Create");
  await page.getByText("The item is created.").waitFor();
  const [item] = (await harbour.api("gateway")("/items")).data;
  assert.deepEqual([item.title, item.customer], ["A long letter", "acme"]);
  assert.match(item.description, /^Two\r?\nlines$/);

  await page.goto("/new");
  assert.equal(await page.getByLabel("Title").inputValue(), "");
});

test("an item's forms follow a live change, and keep what was typed", async (t) => {
  const harbour = await office(t, OFFICE);
  const lead = harbour.api("lead-1");
  const item = await lead("/items", { kind: "registered", title: "t", assignee: "clerk-1" });
  const page = await harbour.signIn("clerk-1");
  await page.goto(`/items/${item.id}`);
  await page.getByLabel("New note").fill("Half a note");
  await page.getByRole("button", { name: "Take in hand" }).click();
  await page.getByLabel("Outcome").fill("Half an outcome");

  await lead(`/items/${item.id}/notes`, { text: "From the lead" });
  await page.getByText("From the lead").waitFor();
  assert.equal(await page.locator(":focus").inputValue(), "Half an outcome");

  await lead(`/items/${item.id}/unclaim`, {});
  await page.locator("#typed", { hasText: "Half an outcome" }).waitFor();

  // What the clerk goes on typing has the shortcuts for taking and completing in it.
  await page.keyboard.type("the client\n", { delay: 30 });
  assert.equal((await lead(`/items/${item.id}`)).state, "open");

  await page.getByRole("button", { name: "Take in hand" }).click();
  await page.getByLabel("Outcome").waitFor();
  await page.waitForLoadState();
  assert.equal(await page.getByLabel("Outcome").inputValue(), "Half an outcome");
  assert.equal(await page.getByLabel("New note").inputValue(), "Half a note");
  assert.equal(await page.locator("#typed").count(), 0);
});

test("filtering by keyboard keeps the focus", async (t) => {
  const harbour = await office(t, OFFICE);
  const page = await harbour.signIn("clerk-1");
  await page.waitForLoadState();

  await page.keyboard.type("/two");
  await navigateByKey(page, "Enter");
  await page.keyboard.type(" words");
  assert.equal(await page.locator(":focus").inputValue(), "two words");

  await page.keyboard.press("Tab");
  await navigateByKey(page, "ArrowDown");
  assert.equal(await page.locator(":focus").getAttribute("name"), "kind");
});

test("the diary shows an entry on the day it opens, and fits a phone", async (t) => {
  const harbour = await office(t, OFFICE);
  const api = harbour.api("lead-1");
  await api("/items", { kind: "diary", title: "On a holiday", not_before: "2099-01-01" });
  await api("/items", { kind: "diary", title: "At a time", not_before: "2099-01-05T10:00:00Z" });
  const page = await harbour.signIn("clerk-1");
  await page.setViewportSize({ width: 390, height: 800 });
  await page.goto("/diary");

  await page.locator("tr", { hasText: "On a holiday" }).getByText("Fri 2 Jan 2099").waitFor();
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 390);
});

test("a double click on Complete and take next completes one item", async (t) => {
  const harbour = await office(t, OFFICE);
  const api = harbour.api("gateway");
  for (const title of ["First", "Second"]) {
    await api("/items", { kind: "incoming", title });
  }
  const page = await harbour.signIn("clerk-1");
  await page.clock.setFixedTime(Date.now());
  await page.getByRole("button", { name: "Take next" }).click();

  await press(page, "Complete and take next");
  await page.getByRole("heading", { name: "Second" }).waitFor();
  await page.waitForLoadState();
  await press(page, "Complete and take next");
  assert.equal((await api("/items?state=done")).data.length, 1);

  await page.clock.setFixedTime(Date.now() + 1000);
  await press(page, "Complete and take next");
  await page.getByText("nothing more for you to take").waitFor();
});
