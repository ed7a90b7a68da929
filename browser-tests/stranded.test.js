// A lead and an admin keep work from being stranded, and people are told of what concerns them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { demo, navigateByKey, press } from "./support.js";

test("no work is stranded unseen", async (t) => {
  const { api, signIn } = await demo(t);
  const lead = await signIn("mara");
  const soon = new Date(Date.now() + 3 * 3600 * 1000).toISOString();
  /** @type {(title: string, assignee: string) => Promise<{id: string}>} */
  const giveWork = (title, assignee) =>
    api("/items", { kind: "registered", title, action: "enquiry", assignee, due_at: soon });

  await t.test("a lead is told of stuck work, and mends it on the Board", async () => {
    await navigateByKey(lead, "i");
    await lead.getByRole("row", { name: "Nobody can take" }).getByRole("link").first().click();
    await press(lead, "Free for any team");
    await lead.getByText("The items are free for any team").waitFor();
    const { stuck } = await api("/board");
    assert.ok(stuck.every((group) => group.action !== "credit-open"));
  });

  await t.test("an open page counts a new notification, until that is read", async () => {
    const clerk = await signIn("aiko");
    await navigateByKey(clerk, "i");
    await giveWork("For Aiko", "aiko");
    await clerk.locator("#unread .count").waitFor();
    await clerk.getByRole("row", { name: "For Aiko" }).getByText("Handed to you").waitFor();

    await press(clerk, "Mark all as read");
    await clerk.locator("#unread .count").waitFor({ state: "detached" });
  });

  await t.test("an absence shows what would follow, and hands the work on", async () => {
    const { id } = await giveWork("Can't wait", "tomas");
    await lead.goto("/absences");
    await lead.getByLabel("Who").selectOption("tomas");
    await lead.getByLabel("Substitute").selectOption("jonas");
    await press(lead, "Record");
    await lead.getByText("The substitute, Jonas Weber, is away in that time too.").waitFor();

    await lead.getByLabel("Substitute").selectOption("Nobody");
    await press(lead, "Record this instead");
    await lead.getByLabel("Hand it on now to").selectOption("femi");
    await press(lead, "Record the absence");
    await lead.getByText("The absence is recorded").waitFor();
    assert.equal((await api(`/items/${id}`)).assignee, "femi");
  });

  await t.test("an admin sees what disabling someone does, before it is saved", async () => {
    const { id } = await giveWork("Of a leaver", "ines");
    const admin = await signIn("admin");
    await admin.goto("/settings/users/ines");
    await admin.getByLabel("Enabled").uncheck();
    await press(admin, "Save");
    await admin.getByText("Nothing is saved yet").waitFor();
    assert.equal((await api("/users/ines")).enabled, true);

    await admin.getByLabel("Hand it on now to").selectOption("mara");
    await press(admin, "Hand on");
    await press(admin, "Save the change");
    await admin.getByText("It is saved.").waitFor();
    assert.equal((await api("/users/ines")).enabled, false);
    assert.equal((await api(`/items/${id}`)).assignee, "mara");
  });

  await t.test("a report's download has the dates as typed, and a figure its items", async () => {
    await lead.goto("/reports");
    const today = await lead.getByLabel("Until").inputValue();
    await lead.getByLabel("From").fill(today);
    const downloading = lead.waitForEvent("download");
    await lead.getByRole("link", { name: "CSV" }).click();
    const rows = readFileSync(await (await downloading).path(), "utf8")
      .trim()
      .split("\n");
    assert.ok(
      rows.slice(1, -1).every((row) => row.startsWith(today)),
      rows.join("\n"),
    );
    assert.match(rows.at(-1), /^,,Total,/);

    await lead.locator("tfoot").getByRole("link").first().click();
    await lead.getByRole("heading", { name: "Done" }).waitFor();
    await lead.locator("[data-row]").first().waitFor();
  });
});
