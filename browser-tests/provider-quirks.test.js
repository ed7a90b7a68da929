// The ways in which widely used identity providers differ. A stand-in plays each of them, with the
// claims that their documentation shows.

import assert from "node:assert/strict";
import { generateKeyPairSync, sign } from "node:crypto";
import { test } from "node:test";
import { OFFICE, freeAddress, listen, office } from "./support.js";

/**
 * @typedef {object} Behaviour
 * @property {object} [token] Claims to add to the ID token.
 * @property {object} [userInfo] What the user-info endpoint says. Without it, that answers 401.
 * @property {object} [refusal] The error with which the token endpoint answers.
 */

const KEYS = generateKeyPairSync("rsa", { modulusLength: 2048 });

/**
 * @param {object} claims
 * @returns {string}
 */
function signedToken(claims) {
  const parts = [{ alg: "RS256" }, claims].map((part) => Buffer.from(JSON.stringify(part)));
  const signed = parts.map((part) => part.toString("base64url")).join(".");
  return `${signed}.${sign("sha256", Buffer.from(signed), KEYS.privateKey).toString("base64url")}`;
}

/**
 * Starts the stand-in, which behaves as `current` says at the time.
 * @param {import("node:test").TestContext} t
 * @param {() => Behaviour} current
 * @returns {Promise<string>}
 */
async function startProvider(t, current) {
  const { server, address } = await listen();
  t.after(() => server.close().closeAllConnections());
  const issuer = `http://${address}`;
  const configuration = {
    issuer,
    authorization_endpoint: `${issuer}/authorize`,
    token_endpoint: `${issuer}/token`,
    userinfo_endpoint: `${issuer}/userinfo`,
    jwks_uri: `${issuer}/keys`,
    response_types_supported: ["code"],
    subject_types_supported: ["public"],
    id_token_signing_alg_values_supported: ["RS256"],
  };

  let nonce = "";
  server.on("request", (request, response) => {
    const url = new URL(request.url, issuer);
    const { token, userInfo, refusal } = current();
    const answer = (/** @type {number} */ status, /** @type {object} */ body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));

    switch (url.pathname) {
      case "/authorize": {
        const asked = Object.fromEntries(url.searchParams);
        nonce = asked.nonce;
        const location = `${asked.redirect_uri}?code=c&state=${asked.state}`;
        return response.writeHead(302, { location }).end();
      }
      case "/token": {
        if (refusal) return answer(400, refusal);
        const iat = Math.floor(Date.now() / 1000);
        const usual = { iss: issuer, aud: "dueline", sub: "s", iat, exp: iat + 600, nonce };
        const id_token = signedToken({ ...usual, ...token });
        return answer(200, { access_token: "a", token_type: "Bearer", id_token });
      }
      case "/userinfo":
        return userInfo ? answer(200, { sub: "s", ...userInfo }) : answer(401, {});
      case "/keys":
        return answer(200, { keys: [KEYS.publicKey.export({ format: "jwk" })] });
      default:
        return answer(200, configuration);
    }
  });
  return issuer;
}

const ANN = { email: "Ann@Bank.example" };
const IN_DESK = { realm_access: { roles: ["desk"] } };
const SIGNED_IN = "Sign out";

/** @type {[string, Behaviour, string][]} */
const CASES = [
  ["AD FS refuses the user info", { token: { ...ANN, ...IN_DESK } }, SIGNED_IN],
  [
    "Cognito has booleans in quotes",
    { userInfo: { ...ANN, ...IN_DESK, email_verified: "true", phone_number_verified: "false" } },
    SIGNED_IN,
  ],
  [
    "Auth0 has times in words",
    { token: { ...ANN, ...IN_DESK, updated_at: "2027-02-01T09:00:00.000Z" }, userInfo: {} },
    SIGNED_IN,
  ],
  [
    "a token has another audience too",
    { token: { ...ANN, ...IN_DESK, aud: ["dueline", "account"], azp: "dueline" } },
    SIGNED_IN,
  ],
  [
    "a token was issued to that other audience",
    { token: { ...ANN, ...IN_DESK, aud: ["dueline", "other"], azp: "other" } },
    "its answer is not valid",
  ],
  ["a token is for another client", { token: { ...ANN, ...IN_DESK, aud: "other" } }, "not valid"],
  [
    "the user info is of someone else",
    { userInfo: { ...ANN, ...IN_DESK, sub: "other" } },
    "not valid",
  ],
  [
    "an address is not verified",
    { userInfo: { ...ANN, ...IN_DESK, email_verified: "false" } },
    "has not verified",
  ],
  ["Entra leaves the groups out", { token: { ...ANN, hasgroups: true } }, "so many groups"],
  ["no groups are sent", { userInfo: ANN }, "sent no realm_access.roles"],
  [
    "the client's secret is wrong",
    { refusal: { error: "invalid_client", error_description: "The secret has expired" } },
    "invalid_client: The secret has expired",
  ],
];

test("each provider's way of answering signs the person in, or says why not", async (t) => {
  /** @type {Behaviour} */
  let behaviour = {};
  const issuer = await startProvider(t, () => behaviour);
  const address = await freeAddress();
  const flags = `--listen ${address} --public-url http://${address} --log off
    --oidc-issuer ${issuer} --oidc-client-id dueline --oidc-user-claim email
    --oidc-groups-claim realm_access.roles --oidc-role clerk=desk`;
  const bank = await office(t, OFFICE, flags.split(/\s+/));
  const admin = bank.api("admin");
  const user = { roles: ["clerk"], entities: ["hamburg"], identity: "ann@bank.example" };
  await admin("/users/ann", user, "PUT");

  const page = await bank.open();
  for (const [name, given, expected] of CASES) {
    behaviour = given;
    await page.context().clearCookies();
    await page.goto("/sign-in/provider");

    const shown = await page.locator("body").innerText();
    assert.ok(shown.includes(expected), `${name}: ${shown}`);
    assert.deepEqual((await admin("/users/ann")).roles, ["clerk"], name);
  }
});
