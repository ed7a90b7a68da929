// A clerk's work through real nginx with TLS, set up as deploy/nginx.conf says.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { OFFICE, ROOT, freeAddress, office, press } from "./support.js";

/**
 * Starts nginx with the example, in which only the addresses and the paths are replaced.
 * @param {import("node:test").TestContext} t
 * @param {{ address: string, path: string, node: string }} place
 * @returns {Promise<void>}
 */
async function startNginx(t, { address, path, node }) {
  const folder = mkdtempSync(join(tmpdir(), "dueline-"));
  const certificate =
    "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out cert.pem";
  execFileSync("openssl", certificate.split(" "), { cwd: folder, stdio: "ignore" });

  const example = readFileSync(join(ROOT, "deploy/nginx.conf"), "utf8")
    .replace("127.0.0.1:8420", node)
    .replace("listen 443", `listen ${address}`)
    .replace("location /", `location ${path}/`)
    .replaceAll("/etc/dueline", folder);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  const paths = temporary.map((name) => `${name}_temp_path ${folder};`).join(" ");
  const settings = `daemon off; pid ${folder}/pid; error_log stderr notice; events {}
    http { access_log off; ${paths}\n${example} }`;
  writeFileSync(join(folder, "nginx.conf"), settings);

  const nginx = spawn("/usr/sbin/nginx", ["-e", "stderr", "-c", join(folder, "nginx.conf")]);
  const ended = once(nginx, "exit");
  t.after(async () => {
    nginx.kill();
    await ended;
    rmSync(folder, { recursive: true });
  });

  let printed = "";
  for await (const line of createInterface(nginx.stderr)) {
    if (line.includes("start worker process")) return;
    printed += `${line}\n`;
  }
  throw new Error(`nginx ended after: ${printed}`);
}

// Dueline has a page of its own at /work, which must not confuse it.
for (const path of ["", "/work"]) {
  test(`a clerk works through nginx at https://host${path}, and sees changes live`, async (t) => {
    const address = await freeAddress();
    const url = `https://${address}${path}`;
    const bank = await office(t, OFFICE, ["--behind-proxy", "--public-url", url]);
    await startNginx(t, { address, path, node: new URL(bank.url).host });

    const page = await bank.signIn("clerk-1", `${url}/`);
    assert.equal(page.url(), `${url}/work`);
    const [cookie] = await page.context().cookies();
    assert.deepEqual([cookie.secure, cookie.path], [true, path || "/"]);

    await bank.api("gateway")("/items", { kind: "incoming", title: "Came by itself" });
    await page.getByRole("link", { name: "Came by itself" }).click();

    await page.getByLabel("New note").fill("Through the proxy");
    await press(page, "Add the note");
    await page.getByText("The note is added").waitFor();

    // nginx refuses more than a megabyte unless it is told otherwise.
    const buffer = Buffer.alloc(3 << 20, "x");
    await page
      .locator("input[type=file]")
      .setInputFiles({ name: "scan.txt", mimeType: "", buffer });
    await page.getByRole("link", { name: "scan.txt" }).waitFor();
    assert.ok(page.url().startsWith(`${url}/items/1`), page.url());

    await press(page, "Sign out");
    await page.getByText("You are signed out").waitFor();
  });
}
