import assert from "node:assert/strict";
import { test } from "node:test";
import { OFFICE, POSTGRES, office } from "./support.js";

test(
  "an open page shows a change that was made on another node",
  { skip: !POSTGRES && "needs PostgreSQL" },
  async (t) => {
    const bank = await office(t, OFFICE, [], 2);
    const host = bank.apiOnOtherNode("gateway");
    const page = await bank.signIn("clerk-1");
    await page.waitForLoadState();
    let loads = 0;
    page.on("load", () => (loads += 1));

    const item = await host("/items", {
      kind: "incoming",
      title: "From the other node",
      assignee: "clerk-1",
    });
    const link = page.getByRole("link", { name: "From the other node" });
    await link.waitFor();

    // The first change could have come with the refresh that a page makes when it connects. The second can't.
    await host(`/items/${item.id}/cancel`, {});
    await link.waitFor({ state: "detached" });
    assert.equal(loads, 0);
  },
);
