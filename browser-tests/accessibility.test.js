import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import axe from "axe-core";
import { FILES, demo } from "./support.js";

const ROUTES = readFileSync(new URL("../crates/dueline/src/web/mod.rs", import.meta.url), "utf8");

test("no page has a serious finding in either theme, or is wider than a phone", async (t) => {
  const { api, signIn } = await demo(t);
  const [door, admin, clerk] = [await signIn(), await signIn("admin"), await signIn("mara")];
  const [signature] = (await api("/items?kind=release")).data;
  const held = await api("/items", { kind: "registered", title: `<b>"Zoë"</b> مرحبا 🚢 ${"long".repeat(30)}`, assignee: "mara" });
  await api(`/items/${held.id}/claim`, {});
  /** @type {string[]} */
  const findings = [];

  /** @type {(page: import("./support.js").Page) => Promise<void>} */
  const inspect = async (page) => {
    await page.evaluate(axe.source);
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      // Only contrast differs by theme.
      const options = { resultTypes: ["violations"], runOnly: colorScheme === "dark" ? ["color-contrast", "link-in-text-block"] : undefined };
      const { violations } = await page.evaluate(`axe.run(${JSON.stringify(options)})`);
      const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
      findings.push(...serious.map(({ id, nodes }) => `${page.url()} ${colorScheme} ${id} ${nodes[0].html}`));
    }
    await page.setViewportSize({ width: 400, height: 800 });
    if (await page.evaluate("document.documentElement.scrollWidth > 400")) findings.push(`${page.url()} is too wide`);
    await page.setViewportSize({ width: 1280, height: 800 });
  };

  const plain = [...ROUTES.matchAll(/route\(\s*"(\/[a-z/-]+)",\s*get/g)].map(([, path]) => path).filter((path) => !/sign-in|live/.test(path));
  const ofClerks = ["/work", "/new", "/diary", "/handling", `/items/${signature.id}`, `/items/${held.id}`, "/orders/ORD-7731", "/contracts/trade/LC-4103"];
  const records = ["users", "users/aiko", "organisation", "balancing", "jobs/commission", "actions/credit-open", "queues/advices", "triggers/-new"];
  const ofAdmins = [...plain.filter((path) => !ofClerks.includes(path)), "/jobs/backup", "/queues/advices", "/executions/1", ...records.map((path) => `/settings/${path}`)];
  assert.ok(plain.length > 15);
  await inspect(door);
  for (const [page, paths] of [[clerk, ofClerks], [admin, ofAdmins]]) {
    for (const path of paths) {
      assert.equal((await page.goto(path)).status(), 200, path);
      await inspect(page);
    }
  }
  for (const [what, file] of [["items", "items.csv"], ["holidays", "holidays.ics"]]) {
    await admin.goto("/imports");
    await admin.getByLabel("What the file holds").selectOption(what);
    await admin.getByLabel("File:").setInputFiles(join(FILES, file));
    await admin.locator("#outcome table").first().waitFor();
    await inspect(admin);
  }
  await admin.goto("/no-such-page");
  await inspect(admin);
  assert.deepEqual(findings, []);
});
