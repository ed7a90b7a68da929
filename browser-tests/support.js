// Starts the real binary and Chromium for one test, and ends both when the test is over.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

/** @typedef {import("node:test").TestContext} Test */
/** @typedef {import("playwright-core").Page} Page */

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
const TARGET = process.env.CARGO_TARGET_DIR ?? join(ROOT, "target");
const BINARY = process.env.DUELINE_BINARY ?? join(TARGET, "debug/dueline");
export const OFFICE = join(ROOT, "testdata/office.toml");
export const TRACKER = join(ROOT, "testdata/imports/tracker.csv");
export const FILES = join(ROOT, "examples/files");
const PASSWORD = "a-long-password";
/** The PostgreSQL server to test on. Without one, each test has an SQLite file. */
export const POSTGRES = process.env.DUELINE_TEST_POSTGRES;

/** @type {WeakMap<Test, import("playwright-core").Browser>} */
const browsers = new WeakMap();

/**
 * Makes an empty database, and returns its location and a function that removes it.
 * @returns {{ location: string, remove: () => void }}
 */
function emptyDatabase() {
  if (!POSTGRES) {
    const folder = mkdtempSync(join(tmpdir(), "dueline-"));
    return { location: join(folder, "test.db"), remove: () => rmSync(folder, { recursive: true }) };
  }
  const name = `dueline_test_${randomUUID().replaceAll("-", "")}`;
  const run = (/** @type {string} */ sql) =>
    void execFileSync("psql", ["--quiet", "--command", sql, POSTGRES]);
  run(`CREATE DATABASE ${name}`);
  const url = new URL(POSTGRES);
  url.pathname = name;
  return { location: url.href, remove: () => run(`DROP DATABASE ${name} WITH (FORCE)`) };
}

/**
 * Starts an HTTP server that has no handler yet.
 * @returns {Promise<{ server: import("node:http").Server, address: string }>}
 */
export async function listen() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  return { server, address: `127.0.0.1:${server.address().port}` };
}

/**
 * Finds an address for a server that others must know of before it starts.
 * @returns {Promise<string>}
 */
export async function freeAddress() {
  const { server, address } = await listen();
  await once(server.close(), "close");
  return address;
}

/**
 * Starts a server, and returns what it prints up to the line that matches `last`.
 * @param {Test} test
 * @param {string[]} command
 * @param {RegExp} last
 * @returns {Promise<string>}
 */
export async function start(test, command, last) {
  const listen = command.includes("--listen") ? [] : ["--listen", "127.0.0.1:0"];
  const server = spawn(BINARY, [...command, ...listen], { stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(server, "exit");
  test.after(async () => {
    // The browser closes first, because an open page would report that its server is gone.
    await browsers.get(test)?.close();
    server.kill();
    await ended;
  });

  let printed = "";
  for await (const line of createInterface(server.stdout)) {
    printed += `${line}\n`;
    if (last.test(line)) return printed;
  }
  throw new Error(`the server ended after: ${printed}`);
}

/**
 * Starts a browser, and returns a function that opens a window. If that function is given a user,
 * it signs them in. Any script error, or anything that the content security policy blocks, fails
 * the test.
 * @param {Test} test
 * @param {string} url
 * @returns {Promise<(user?: string, password?: string, address?: string) => Promise<Page>>}
 */
export async function browse(test, url) {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
    args: ["--disable-gpu"],
  });
  browsers.set(test, browser);
  /** @type {string[]} */
  const errors = [];
  test.after(() => assert.deepEqual(errors, []));
  return async (user, password, address = url) => {
    const viewport = { width: 1280, height: 800 };
    // The certificate of a test's proxy vouches for itself.
    const page = await browser.newPage({ baseURL: url, viewport, ignoreHTTPSErrors: true });
    page.setDefaultTimeout(15000);
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => {
      // A refused form comes back with the status of its refusal, which Chromium logs as an error.
      const isRefusal = /status of 4/.test(message.text());
      if (message.type() === "error" && !isRefusal) errors.push(message.text());
    });

    await page.goto(address);
    if (!user) return page;
    await page.getByLabel("User name").fill(user);
    await page.getByLabel("Password").fill(password);
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Sign out" }).waitFor();
    return page;
  };
}

/**
 * Returns a function that calls the API with a token, and fails the test if a call is refused.
 * @param {string} url
 * @param {string} token
 * @returns {(path: string, body?: object, method?: string) => Promise<any>}
 */
function apiClient(url, token) {
  return async (path, body, method = body ? "POST" : "GET") => {
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(`${url}/api/v1${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
    });
    assert.ok(response.ok, await response.clone().text());
    return response.json();
  };
}

/**
 * Serves `dueline demo`. The API is called as its lead.
 * @param {Test} test
 */
export async function demo(test) {
  const database = emptyDatabase();
  const printed = await start(test, ["demo", "--database", database.location], /API token/);
  test.after(database.remove);

  const url = printed.match(/http:\S+/)[0];
  const password = printed.match(/Password +(\S+)/)[1];
  const token = printed.match(/dl_\w+/)[0];
  const signIn = await browse(test, url);
  return {
    api: apiClient(url, token),
    signIn: (/** @type {string} */ user = "") => signIn(user, password),
  };
}

/**
 * Serves an office file, on a database of its own.
 * @param {Test} test
 * @param {string} file
 * @param {string[]} flags
 * @param {1 | 2} nodes The pages are served by the first node.
 */
export async function office(test, file, flags = [], nodes = 1) {
  const { location, remove } = emptyDatabase();
  const database = ["--database", location];
  const run = (/** @type {string[]} */ command, input = "") =>
    execFileSync(BINARY, command, { input, encoding: "utf8" }).trim();
  const token = (/** @type {string} */ user) => run(["token", "create", user, ...database]);
  const initOutput = run(["init", file, ...database]);

  const serve = async () => {
    const printed = await start(test, ["serve", ...database, ...flags], /Listening/);
    return printed.match(/http:\S+/)[0];
  };
  const url = await serve();
  const otherUrl = nodes > 1 ? await serve() : url;
  test.after(remove);
  const signIn = await browse(test, url);
  const setPassword = (/** @type {string} */ user) => {
    run(["password", "set", user, "--stdin", ...database], PASSWORD);
    return PASSWORD;
  };
  return {
    url,
    oneTimePassword: initOutput.split(" ").pop(),
    open: signIn,
    api: (/** @type {string} */ user) => apiClient(url, token(user)),
    apiOnOtherNode: (/** @type {string} */ user) => apiClient(otherUrl, token(user)),
    runAs: (/** @type {string} */ user, /** @type {string[]} */ command) =>
      run([...command, "--url", url, "--token", token(user)]),
    signIn: (/** @type {string} */ user, address = url) => signIn(user, setPassword(user), address),
  };
}

/**
 * Serves an empty database, and returns the link that sets up its office.
 * @param {Test} test
 */
export async function emptyServer(test) {
  const database = emptyDatabase();
  const printed = await start(test, ["serve", "--database", database.location], /Set up/);
  test.after(database.remove);

  const link = printed.match(/http:\S+setup\S+/)[0];
  return { link, open: await browse(test, new URL(link).origin) };
}

/**
 * Returns the number in an element, however its digits are grouped.
 * @param {Page} page
 * @param {string} selector
 * @returns {Promise<number>}
 */
export async function number(page, selector) {
  const text = await page.locator(selector).innerText();
  return Number(text.replace(/\D/g, ""));
}

/**
 * Clicks the button that has exactly this name.
 * @param {Page} page
 * @param {string} name
 * @returns {Promise<void>}
 */
export function press(page, name) {
  return page.getByRole("button", { name, exact: true }).click();
}

/**
 * Presses a key that leads to another page, and waits until that has loaded.
 * @param {Page} page
 * @param {string} key
 * @returns {Promise<void>}
 */
export async function navigateByKey(page, key) {
  const loaded = page.waitForEvent("load");
  await page.keyboard.press(key);
  await loaded;
}
