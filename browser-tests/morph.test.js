// What a live refresh keeps and what it replaces. These tests need no server: the browser's
// requests are served from the assets' folder, under the pages' Content-Security-Policy.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

const ASSETS = join(import.meta.dirname, "../crates/dueline/assets");

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
  args: ["--disable-gpu"],
});
after(() => browser.close());

/**
 * Opens a page with one live region. `refresh` gives the region other content, and checks that
 * the region's HTML then is just what the server sent.
 * @param {import("node:test").TestContext} t
 * @param {string} content
 */
async function open(t, content) {
  const page = await browser.newPage();
  const complaints = [];
  page.on("console", (message) => complaints.push(message.text()));
  t.after(() => page.close());

  await page.route("**/*", (route) => {
    const { pathname } = new URL(route.request().url());
    if (pathname.endsWith(".js")) {
      return route.fulfill({ path: join(ASSETS, pathname) });
    }
    return route.fulfill({
      contentType: "text/html",
      headers: { "content-security-policy": "default-src 'self'" },
      body: `<!doctype html><div id="region">${content}</div>`,
    });
  });
  await page.goto("http://dueline.test/");

  const refresh = async (/** @type {string} */ fresh) => {
    content = fresh;
    const [actual, expected] = await page.evaluate(async (html) => {
      const live = await import("/live.js");
      const region = globalThis.document.getElementById("region");
      await live.refresh("/", [region]);

      const parsed = globalThis.document.createElement("div");
      parsed.id = "region";
      parsed.innerHTML = html;
      const closed = region.cloneNode(true);
      closed.querySelector("details")?.removeAttribute("open");
      return [closed.isEqualNode(parsed) ? html : closed.innerHTML, html];
    }, fresh);
    assert.equal(actual, expected);
    assert.deepEqual(complaints, []);
  };
  return { page, refresh };
}

/** @param {number[]} ids */
function table(...ids) {
  const rows = ids.map(
    (id) => `<tr><td><input type="checkbox" name="id" value="${id}"></td>
      <td><a href="/items/${id}" data-row>Item ${id}</a></td></tr>`,
  );
  return `<table><tbody>${rows.join("")}</tbody></table>`;
}

test("typed text, the caret and choices stay, and untouched controls follow", async (t) => {
  const form = (/** @type {string} */ word) => `<form class="${word}">
    <input name="typed" class="${word}"><input name="untouched" value="${word}">
    <input name="edited" value="${word}"><textarea class="${word}">${word}</textarea>
    <input type="checkbox" name="ticked" class="${word}">
    <select><option>a</option><option class="${word}">b</option></select></form>`;
  const { page, refresh } = await open(t, form("old"));
  await page.fill("[name=edited]", "mine");
  await page.fill("textarea", "my note");
  await page.check("[name=ticked]");
  await page.selectOption("select", "b");
  await page.fill("[name=typed]", "ac");
  await page.keyboard.press("ArrowLeft");

  await refresh(`<p>New</p>${form("new")}`);
  await page.keyboard.type("b");

  assert.equal(await page.inputValue("[name=typed]"), "abc");
  assert.equal(await page.inputValue("[name=edited]"), "mine");
  assert.equal(await page.inputValue("[name=untouched]"), "new");
  assert.equal(await page.inputValue("textarea"), "my note");
  assert.equal(await page.inputValue("select"), "b");
  assert.ok(await page.isChecked("[name=ticked]"));
});

test("a date that is half typed stays", async (t) => {
  const { page, refresh } = await open(t, `<input type="date" class="old">`);
  await page.focus("input");
  await page.keyboard.type("0101");

  await refresh(`<input type="date" class="new">`);
  await page.keyboard.type("2030");

  assert.equal(await page.inputValue("input"), "2030-01-01");
});

test("open details and scrolling stay when something appears above them", async (t) => {
  const output = (/** @type {number} */ lines) => `<details><summary>Show</summary>
    <textarea readonly>${"line\n".repeat(lines)}</textarea></details><p>Below</p>`;
  const { page, refresh } = await open(t, output(50));
  await page.click("summary");
  await page.locator("textarea").evaluate((element) => element.scrollTo(0, 100));

  await refresh(`<p>Above</p>${output(60)}`);

  assert.equal(await page.locator("details[open]").count(), 1);
  assert.equal(await page.locator("textarea").evaluate((element) => element.scrollTop), 100);
});

test("a tick and the focus stay with their row, wherever it moves", async (t) => {
  const { page, refresh } = await open(t, table(1, 2, 3));
  await page.check("[value='2']");

  for (const ids of [[4, 1, 2, 3], [2, 3, 1], [3, 1, 5, 2], [2, 2], [2]]) {
    await refresh(table(...ids));
    assert.equal(await page.getAttribute(":checked", "value"), "2");
    assert.equal(await page.locator(":checked").count(), 1);
    assert.equal(await page.locator(":checked:focus").count(), 1);
  }
});

test("when a row goes, the next gets its focus but not its tick", async (t) => {
  const { page, refresh } = await open(t, table(1, 2, 3));
  await page.check("[value='2']");

  await refresh(table(1, 3));
  assert.equal(await page.innerText(":focus"), "Item 3");
  assert.equal(await page.locator(":checked").count(), 0);

  await refresh(table(1));
  assert.equal(await page.innerText(":focus"), "Item 1");
});

test("a focused button never becomes another one", async (t) => {
  const button = (/** @type {string} */ verb) => `<button name="do" value="${verb}">Go</button>`;
  for (const before of [button("pause"), "<button>Go</button>"]) {
    const { page, refresh } = await open(t, `<form>${before}</form>`);
    await page.focus("button");

    await refresh(`<form>${button("resume")}</form>`);

    assert.equal(await page.locator("button:focus").count(), 0);
  }
});

test("what was typed is never sent with another record or version", async (t) => {
  const form = (/** @type {string} */ hidden) =>
    `<form>${hidden}<input id="note" name="note"><button name="do" value="save"></button></form>`;
  const version = (/** @type {number} */ n) => `<input type="hidden" name="version" value="${n}">`;

  for (const before of [form(version(1)), form("")]) {
    const { page, refresh } = await open(t, before);
    await page.fill("#note", "for the first");

    await refresh(form(version(2)));

    assert.equal(await page.inputValue("#note"), "");
  }
});

test("a form keeps its text when a form like it appears before it", async (t) => {
  const form = (/** @type {number} */ id) =>
    `<form><input type="hidden" name="execution" value="${id}"><input name="result"></form>`;
  const { page, refresh } = await open(t, form(1));
  await page.fill("[name=result]", "booked");

  await refresh(form(2) + form(1));

  assert.equal(await page.inputValue("[value='1'] + input"), "booked");
  assert.equal(await page.inputValue("[value='2'] + input"), "");
});
