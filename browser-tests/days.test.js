// Each role goes through what it does on an ordinary day.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { FILES, OFFICE, demo, navigateByKey, number, office, press } from "./support.js";

/** @typedef {import("./support.js").Page} Page */

test("the demo's people go through their day", async (t) => {
  const { api, signIn } = await demo(t);
  /** @type {(role: string) => Promise<Page>} */
  const signInAs = async (role) => {
    const page = await signIn();
    page.on("dialog", (dialog) => dialog.accept());
    await page.getByRole("button", { name: `As ${role}` }).click();
    await page.waitForURL(/work|board/);
    return page;
  };

  await t.test("a releaser takes, signs and completes by keyboard alone", async () => {
    const subject = { type: "trade", id: "K-1" };
    const [release] = (await api("/items?kind=release&text=LC-4088")).data;
    const enquiry = await api("/items", { kind: "registered", title: "By keys", subject });
    await api(`/items/${release.id}/assign`, { assignee: "aiko", urgent: true, position: 1 });
    await api(`/items/${enquiry.id}/assign`, { assignee: "aiko", urgent: true, position: 2 });
    const page = await signInAs("a releaser");
    await page.keyboard.press("?");
    await page.getByRole("dialog").getByText("Take the next item").waitFor();
    await page.keyboard.press("Escape");
    for (const key of ["n", "s", "n"]) await navigateByKey(page, key);
    await page.keyboard.press("c");
    await navigateByKey(page, "Enter");
    assert.equal((await api(`/items/${release.id}`)).outcome, "signed");
    assert.equal((await api(`/items/${enquiry.id}`)).finished_by, "aiko");

    await navigateByKey(page, "2");
    await page.getByRole("heading", { name: "Diary" }).waitFor();
  });

  await t.test("a clerk searches, keeps a filter, and mends the booking that failed", async () => {
    const [failure] = (await api("/items?text=mend")).data;
    await api(`/items/${failure.id}/assign`, { assignee: "tomas" });
    const page = await signInAs("a clerk");
    await page.keyboard.type("/mend");
    await navigateByKey(page, "Enter");
    await page.getByLabel("Name this filter").fill("Trouble");
    await press(page, "Save");
    await page.getByRole("link", { name: "All my work" }).click();
    await page.getByRole("link", { name: "Trouble" }).click();
    await page.waitForURL(/text=mend/);
    assert.equal(await page.locator("[data-row]").count(), 1);
    await page.getByRole("link", { name: "Mend a booking" }).click();
    await page.getByRole("link", { name: "Open its cause" }).click();
    await page.getByRole("button", { name: "Retry" }).click();
    await page.locator(".subtitle").getByText("Finished").waitFor();
  });

  await t.test("a lead sees another's change at once, and keeps their selection", async () => {
    const page = await signInAs("a lead");
    await page.getByRole("link", { name: "Board" }).click();
    await page.locator("#late").getByText(/\d/).waitFor();
    await page.getByRole("link", { name: "Queue handling" }).click();
    const boxes = page.locator("tbody").getByRole("checkbox");
    await boxes.nth(1).click();
    await boxes.nth(3).click({ modifiers: ["Shift"] });
    const selection = () =>
      page.evaluate(
        "[document.activeElement, ...document.querySelectorAll('input:checked')].map((box) => box.id)",
      );
    const before = await selection();
    const { id } = await api("/items", { kind: "registered", title: "Jumps the queue" });
    await api(`/items/${id}/assign`, { assignee: "femi", urgent: true });
    // Without the stream, the page would not look for half a minute.
    await page.locator("tbody tr").first().getByText("Jumps the queue").waitFor({ timeout: 5000 });
    assert.deepEqual(await selection(), before);
    assert.equal(await page.locator("[data-selected]").innerText(), "3 selected");

    await page.getByRole("link", { name: "Reports" }).click();
    await page.getByLabel("By").selectOption("Team");
    await page.getByRole("link", { name: "Guarantees" }).click();
    await page.getByText("The charts show Guarantees").waitFor();
    const downloading = page.waitForEvent("download");
    await page.getByRole("link", { name: "CSV" }).click();
    const download = await downloading;
    assert.match(readFileSync(await download.path(), "utf8"), /,guarantees,Guarantees,\d+/);
  });

  await t.test("an admin tries a rule before saving it, and sets up a job", async () => {
    const page = await signInAs("an admin");
    await page.getByRole("link", { name: "Balancing" }).click();
    await page.getByRole("link", { name: "Change the rules" }).click();
    await page.locator("[name='rules[2].priority']").fill("9");
    await page.locator("#preview strong").getByText(/[1-9]/).waitFor();
    assert.equal((await api("/balancing")).rules[2].priority, 3);
    await press(page, "Save");
    await page.getByText("Version 2").waitFor();

    await page.goto("/jobs");
    await page.getByRole("link", { name: "New job" }).click();
    await page.getByLabel("Key", { exact: true }).fill("close");
    await page.locator("[name='schedule.every']").selectOption("month");
    await page.locator("[name='schedule.working_day']").fill("-1");
    await page.locator("#preview").getByText("last working day").waitFor();
    await page.locator("[name='step.task']").selectOption("balance");
    await press(page, "Save");
    await page.getByText("It is saved.").waitFor();
    await page.goto("/jobs/close");
    await press(page, "Run now");
    await page.getByRole("log").getByText("dealt").waitFor();
  });

  await t.test("an auditor finds that change, and can make none", async () => {
    const page = await signInAs("an auditor");
    await page.getByRole("link", { name: "Audit" }).click();
    await page.getByLabel("Event").selectOption("setting-changed");
    await page
      .getByRole("row", { name: "Office admin" })
      .getByText("Setting changed: balancing")
      .waitFor();
    await page.goto("/settings/balancing");
    assert.ok(await page.getByRole("button", { name: "Save" }).isDisabled());
  });
});

test("a new admin sets an office up with no command line", async (t) => {
  const bank = await office(t, OFFICE);
  /** @type {(user: string, oneTime: string) => Promise<Page>} */
  const firstSignIn = async (user, oneTime) => {
    const page = await bank.open(user, oneTime);
    page.on("dialog", (dialog) => dialog.accept());
    await page.getByLabel("Current").fill(oneTime);
    for (const field of await page.getByLabel("New password").all())
      await field.fill("one of my own");
    await press(page, "Change password");
    await page.getByText("Your password is changed.").waitFor();
    return page;
  };
  const admin = await firstSignIn("admin", bank.oneTimePassword);
  /** @type {(what: string, file: string) => Promise<void>} */
  const choose = async (what, file) => {
    await admin.goto("/imports");
    await admin.getByLabel("What the file holds").selectOption(what);
    await admin.getByLabel("File:").setInputFiles(join(FILES, file));
  };

  await choose("users", "users.csv");
  await press(admin, "Import 2 rows");
  await admin.getByText("The file is imported.").waitFor();

  await choose("holidays", "holidays.ics");
  await admin.getByRole("checkbox", { name: "Observance" }).uncheck();
  await admin.locator("tr.muted").waitFor();
  await admin.getByRole("button", { name: /Import \d+ days/ }).click();
  await admin.getByText("It is saved.").waitFor();
  const { holidays } = await bank.api("admin")("/calendars/de");
  assert.ok(holidays.includes("2027-05-31"));
  assert.ok(!holidays.includes("2027-08-02"));

  await choose("holidays", "holidays.ics");
  await admin.getByLabel("Add them to the calendar").fill("harbour");
  await admin.getByRole("button", { name: /Import \d+ days/ }).click();
  await admin.getByText("It is saved.").waitFor();
  assert.ok((await bank.api("admin")("/calendars/harbour")).holidays.includes("2027-08-02"));

  await choose("items", "items.csv");
  await admin.getByText("kept with each item: Betrag").waitFor();
  await admin.getByLabel("Betrag").selectOption("Betrag=amount");
  await admin.getByRole("cell", { name: "25000.00" }).waitFor();
  await press(admin, "Import 2 rows");
  await admin.getByText("The import is complete.").waitFor();

  await admin.goto("/board");
  assert.equal(await number(admin, "#open"), 2);
  await Promise.all([
    admin.waitForEvent("load"),
    admin.getByLabel("Working in").selectOption("Cairo"),
  ]);
  assert.equal(await number(admin, "#open"), 0);

  await admin.goto("/settings/access");
  await admin.getByLabel("Acts as").selectOption("ana");
  await press(admin, "Make a token");
  const headers = { authorization: `Bearer ${await admin.locator("#secret").innerText()}` };
  const status = async () => (await admin.request.get("/api/v1/worklist", { headers })).status();
  assert.equal(await status(), 200);
  await admin.getByLabel("Person").selectOption("ana");
  await press(admin, "Make a one-time password");
  await admin.getByText("The one-time password of ana").waitFor();
  const ana = await firstSignIn("ana", await admin.locator("#secret").innerText());
  await ana.getByRole("link", { name: "Ana Sousa" }).click();
  await press(ana, "Revoke");
  await ana.getByText("The token is revoked.").waitFor();
  assert.equal(await status(), 401);
  await ana.getByLabel("Appearance").selectOption("Dark");
  await ana.locator("html[data-theme=dark]").waitFor();
});
