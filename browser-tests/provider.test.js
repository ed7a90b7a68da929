// Signing in through a real OpenID Connect provider, on this machine.

import assert from "node:assert/strict";
import { test } from "node:test";
import Provider from "oidc-provider";
import { OFFICE, freeAddress, listen, office } from "./support.js";

/** @type {Record<string, string[]>} */
const GROUPS = { "clerk-1": ["desk", "desk-leads"], "clerk-2": ["canteen"], nobody: ["desk"] };

test("a provider's groups become roles, and whom it doesn't vouch for stays out", async (t) => {
  const { server, address: issuer } = await listen();
  const address = await freeAddress();
  const provider = new Provider(`http://${issuer}`, {
    clients: [
      {
        client_id: "dueline",
        client_secret: "a-secret",
        token_endpoint_auth_method: "client_secret_post",
        redirect_uris: [`http://${address}/sign-in/return`],
      },
    ],
    clientAuthMethods: ["client_secret_post"],
    claims: { openid: ["sub"], profile: ["groups"] },
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    findAccount: (_, accountId) => ({
      accountId,
      claims: () => ({ sub: accountId, groups: GROUPS[accountId] }),
    }),
  });

  // In place of a sign-in form, the provider signs in whoever this names.
  let accountId = "";
  const handleRequest = provider.callback();
  server.on("request", async (request, response) => {
    if (!request.url.startsWith("/interaction")) return handleRequest(request, response);
    if (accountId === "blocked") {
      const refusal = { error: "access_denied", error_description: "Your account is locked" };
      return provider.interactionFinished(request, response, refusal);
    }
    const grant = new provider.Grant({ accountId, clientId: "dueline" });
    grant.addOIDCScope("openid profile");
    return provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });
  t.after(() => server.close().closeAllConnections());

  const flags = `--listen ${address} --public-url http://${address} --oidc-issuer http://${issuer} --oidc-client-id dueline
    --oidc-client-secret a-secret --oidc-role clerk=desk --oidc-role lead=desk-leads --log off --no-passwords`;
  const bank = await office(t, OFFICE, flags.split(/\s+/));
  const signIn = async (/** @type {string} */ user) => {
    const page = await bank.open();
    accountId = user;
    await page.goto("/board");
    await page.getByRole("link", { name: "your organisation's account" }).click();
    return page;
  };

  const lead = await signIn("clerk-1");
  await lead.getByRole("heading", { name: "Board" }).waitFor();
  assert.deepEqual((await bank.api("admin")("/users/clerk-1")).roles, ["clerk", "lead"]);

  const withoutRole = await signIn("clerk-2");
  await withoutRole.getByText("is in no group that has a role here").waitFor();

  const blocked = await signIn("blocked");
  await blocked.getByText("access_denied: Your account is locked").waitFor();
  assert.equal(await blocked.getByLabel("Password").count(), 0);

  const stranger = await signIn("nobody");
  await stranger.getByText("is not an enabled user here").waitFor();
  await stranger.goto("/sign-in/return?code=c&state=s");
  await stranger.getByText("was not begun in this browser").waitFor();
});
