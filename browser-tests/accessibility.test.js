import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import axe from "axe-core";
import { FILES, demo } from "./support.js";

/** @typedef {import("./support.js").Page} Page */

const CLERK_PAGES = [
  "/work",
  "/new",
  "/new?action=payment-screen",
  "/diary",
  "/handling",
  "/orders/ORD-7731",
  "/contracts/trade/LC-4103",
];

/** These are the admin's pages that have a parameter in their path, each for one record. */
const RECORD_PAGES = [
  "/jobs/backup",
  "/queues/advices",
  "/executions/1",
  "/settings/users",
  "/settings/users/aiko",
  "/settings/organisation",
  "/settings/balancing",
  "/settings/jobs/commission",
  "/settings/actions/credit-open",
  "/settings/actions/payment-screen",
  "/settings/mailboxes/trade",
  "/settings/queues/advices",
  "/settings/triggers/-new",
];

/**
 * Reads the pages that have no parameter from the router's source, so that a new one is covered.
 * @returns {string[]}
 */
function pagesWithoutParameters() {
  const source = readFileSync(new URL("../crates/dueline/src/web/mod.rs", import.meta.url), "utf8");
  const routes = [...source.matchAll(/route\(\s*"(\/[a-z/-]+)",\s*get/g)];
  const paths = routes.map((route) => route[1]).filter((path) => !/setup|sign-in|live/.test(path));
  assert.ok(paths.length > 15);
  return paths;
}

/**
 * Returns axe's serious findings in both themes, and a finding if the page is wider than a phone.
 * @param {Page} page
 * @returns {Promise<string[]>}
 */
async function findingsOn(page) {
  const findings = [];

  await page.evaluate(axe.source);
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    // Only contrast differs by theme, so the second pass checks nothing else.
    const runOnly = colorScheme === "dark" ? ["color-contrast", "link-in-text-block"] : undefined;
    const options = { resultTypes: ["violations"], runOnly };
    const { violations } = await page.evaluate(`axe.run(${JSON.stringify(options)})`);
    for (const { id, impact, nodes } of violations) {
      if (impact === "serious" || impact === "critical") {
        findings.push(`${page.url()} ${colorScheme} ${id} ${nodes[0].html}`);
      }
    }
  }

  await page.setViewportSize({ width: 400, height: 800 });
  if (await page.evaluate("document.documentElement.scrollWidth > 400")) {
    findings.push(`${page.url()} is too wide`);
  }
  await page.setViewportSize({ width: 1280, height: 800 });
  return findings;
}

test("no page has a serious finding in either theme, or is wider than a phone", async (t) => {
  const { api, signIn } = await demo(t);
  const signedOut = await signIn();
  const admin = await signIn("admin");
  const clerk = await signIn("mara");

  const [signature] = (await api("/items?kind=release")).data;
  const title = `<b>"Zoë"</b> مرحبا 🚢 ${"long".repeat(30)}`;
  const held = await api("/items", { kind: "registered", title, assignee: "mara" });
  await api(`/items/${held.id}/claim`, {});
  const [step] = (await api("/items?action=payment-make")).data;
  await api(`/items/${step.id}/assign`, { assignee: "mara" });
  await api(`/items/${step.id}/claim`, {});

  const findings = await findingsOn(signedOut);
  const visit = async (/** @type {Page} */ page, /** @type {string[]} */ paths) => {
    for (const path of paths) {
      const response = await page.goto(path);
      assert.equal(response.status(), 200, path);
      findings.push(...(await findingsOn(page)));
    }
  };
  await visit(clerk, [...CLERK_PAGES, `/items/${signature.id}`, `/items/${held.id}`]);
  await visit(clerk, [`/items/${step.id}`, `/orders/${step.order}`]);
  const adminPages = pagesWithoutParameters().filter((path) => !CLERK_PAGES.includes(path));
  await visit(admin, [...adminPages, ...RECORD_PAGES]);

  for (const [what, file] of [
    ["items", "items.csv"],
    ["holidays", "holidays.ics"],
  ]) {
    await admin.goto("/imports");
    await admin.getByLabel("What the file holds").selectOption(what);
    await admin.getByLabel("File:").setInputFiles(join(FILES, file));
    await admin.locator("#outcome table").first().waitFor();
    findings.push(...(await findingsOn(admin)));
  }

  await admin.goto("/no-such-page");
  findings.push(...(await findingsOn(admin)));

  assert.deepEqual(findings, []);
});
