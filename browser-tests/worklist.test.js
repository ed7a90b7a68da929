import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { OFFICE, demo, navigateByKey, number, office, press } from "./support.js";

const DATA = process.env.DUELINE_TEST_DATA;

test(
  "a clerk of the loan office completes their next item, and the board shows it",
  { skip: !DATA && "needs DUELINE_TEST_DATA" },
  async (t) => {
    const loans = await office(t, join(DATA, "loan-office.toml"));
    loans.runAs("gateway", ["import", "items", join(DATA, "loan-items.csv")]);
    loans.runAs("gateway", ["balance"]);
    const [first] = (await loans.api("gateway")("/items?limit=1")).data;
    const lead = await loans.signIn("gateway");
    assert.equal(await number(lead, "#open"), 26318);
    await lead.getByRole("link", { name: "Wijzigen contractgegevens (12)" }).waitFor();

    const clerk = await loans.signIn(first.assignee);
    await clerk.getByRole("button", { name: "Take next" }).click();
    await clerk.getByRole("heading", { name: first.title }).waitFor();
    await clerk.getByRole("button", { name: "Complete", exact: true }).click();
    await clerk.getByText("The item is completed.").waitFor();

    await lead.locator(`#desk-${first.assignee} .done`, { hasText: "1" }).waitFor();
    assert.equal(await number(lead, "#open"), 26317);
  },
);

test("a clerk pauses, takes up and completes an item by keyboard", async (t) => {
  const { api, signIn } = await demo(t);
  const title = `<img src=x onerror="alert(1)"> "Zoë" & مرحبا 🚢`;
  const item = await api("/items", { kind: "registered", title, amount: "100", currency: "EUR" });
  await api(`/items/${item.id}/assign`, { assignee: "tomas", urgent: true });
  const page = await signIn("tomas");

  await page.waitForLoadState();
  await navigateByKey(page, "n");
  assert.equal(await page.locator("h1").innerText(), title);
  await page.keyboard.type("pCalled the applicant");
  await navigateByKey(page, "Enter");
  await page.keyboard.press("j");
  await navigateByKey(page, "Enter");
  await page.getByText("Called the applicant").waitFor();
  await navigateByKey(page, "t");

  await page.keyboard.type("cPaid");
  // The amount and its currency stand before the outcome.
  await page.keyboard.press("Shift+Tab");
  await page.keyboard.press("Shift+Tab");
  await page.keyboard.type("12 euros");
  await navigateByKey(page, "Enter");
  assert.equal(await page.getByLabel("Outcome").inputValue(), "Paid");
  assert.equal(await page.locator("[aria-invalid]:focus").inputValue(), "12 euros");
  await page.getByLabel("Final amount").fill("12.50");
  await navigateByKey(page, "Enter");
  const done = await api(`/items/${item.id}`);
  assert.deepEqual(
    [done.state, done.outcome, done.amount, done.finished_by],
    ["done", "Paid", "12.50", "tomas"],
  );
});

test("a lead handles several items at once, and a stale page is told what happened", async (t) => {
  const { api, signIn } = await demo(t);
  const clerk = await signIn("tomas");
  const lead = await signIn("mara");
  await clerk.getByRole("button", { name: "Take next" }).click();
  await clerk.getByLabel("Outcome").waitFor();

  // Without its event stream, the clerk's page goes out of date.
  await clerk.route("**/live", (route) => route.fulfill({ status: 204 }));
  const refreshed = clerk.waitForResponse(
    (response) => response.request().resourceType() === "fetch",
  );
  await clerk.reload();
  await refreshed;
  await clerk.getByLabel("Outcome").fill("Paid");

  await lead.goto("/handling?state=held");
  await lead.getByLabel("Select all").check();
  lead.once("dialog", (dialog) => dialog.accept());
  await lead.getByRole("button", { name: "Break hold" }).click();
  await lead.getByText("There are no such items.").waitFor();
  await clerk.getByRole("button", { name: "Complete", exact: true }).click();
  await clerk.getByRole("alert").getByText("Nobody has the item in hand.").waitFor();
  await clerk.locator(".card", { hasText: "What you typed" }).getByText("Paid").waitFor();

  await lead.goto("/handling?action=enquiry");
  await lead.keyboard.type("jxjx");
  await api("/items", { kind: "registered", title: "Arrived meanwhile", action: "enquiry" });
  await lead.getByRole("link", { name: "Arrived meanwhile" }).waitFor();
  assert.equal(await lead.locator("tr:focus-within input:checked").count(), 1);
  await lead.getByLabel("Give the selected to").selectOption({ label: "Femi Adeyemi" });
  await lead.getByRole("button", { name: "Pin as urgent" }).click();
  await lead.getByText("Done.").waitFor();
  const pinned = (await api("/items?assignee=femi")).data.filter(
    (item) => item.assignment === "urgent",
  );
  assert.equal(pinned.length, 2);
});

test("a lead is told when a ticked item changes, although the list refreshes", async (t) => {
  const bank = await office(t, OFFICE);
  const gateway = bank.api("gateway");
  const item = await gateway("/items", {
    kind: "incoming",
    title: "Pumps",
    amount: "5000",
    currency: "EUR",
  });
  const lead = await bank.signIn("lead-1");
  await lead.goto("/handling");
  await lead.getByLabel("Select Pumps").check();

  await gateway(`/items/${item.id}`, { amount: "900000" }, "PATCH");
  await lead.getByText(/900\s000/).waitFor();
  lead.on("dialog", (dialog) => dialog.accept());
  await press(lead, "Cancel items");

  await lead.getByText("This item has changed").waitFor();
  assert.equal((await gateway(`/items/${item.id}`)).state, "open");
});
