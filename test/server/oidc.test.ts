import { once } from "node:events";
import { createServer } from "node:http";
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { expect, onTestFinished, test } from "vitest";
import { withWeb } from "../support/files.ts";
import { clientOf, serverWith } from "../support/server.ts";

const MAIN = "repo:acme/platform:ref:refs/heads/main";

/** An OIDC issuer on loopback, and a server that trusts it for one repository. */
async function trusting() {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const keys = [await exportJWK(publicKey)];
  const state = { isDown: false, asked: [] };
  const web = createServer(({ url }, response) => {
    state.asked.push(url);
    const body = url === "/keys" ? { keys } : { issuer, jwks_uri: `${issuer}/keys` };
    response.writeHead(state.isDown ? 500 : 200).end(JSON.stringify(body));
  }).listen(0, "127.0.0.1");
  await once(web, "listening");
  onTestFinished(() => web.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${web.address().port}`;

  const server = await serverWith(withWeb());
  const trust = (role, given, rest = {}) =>
    server.admin.post("tokens", { role, trust: { issuer, audience: "daytwo", ...given }, ...rest });
  const { id } = (await trust("viewer", { subject: "repo:acme/platform:*" })).body;
  const usual = { iss: issuer, aud: "daytwo", sub: MAIN, exp: Math.floor(Date.now() / 1000) + 300 };
  const holder = async (claims = {}, key = privateKey, alg = "ES256") =>
    clientOf(server.url, await new SignJWT({ ...usual, ...claims }).setProtectedHeader({ alg }).sign(key));
  return { ...server, state, issuer, usual, id, trust, holder };
}

test("CI applies with its own token, by the greatest role that a trust gives it, until that is revoked", async () => {
  const { admin, trust, holder, id } = await trusting();
  const given = { subject: MAIN, claims: { groups: "deployers" } };
  const { body: operator } = await trust("operator", given, { clusters: ["*/prod"] });
  const ci = await holder({ groups: ["people", "deployers"] });

  expect((await ci.get("me")).body).toMatchObject({ role: "operator", clusters: ["*/prod"] });
  expect((await (await holder()).get("me")).body).toMatchObject({ role: "viewer", clusters: null });
  expect((await ci.apply(withWeb({ maxSize: 9 }))).body.history[0].by.user).toBe(`${MAIN} (${operator.id})`);

  await admin.send("DELETE", `tokens/${operator.id}`);
  expect((await ci.get("me")).body.role).toBe("viewer");
  await admin.send("DELETE", `tokens/${id}`);
  expect((await ci.get("me")).status).toBe(401);
});

test("a token that is wrong in any one way is refused", async () => {
  const { holder, url, usual, issuer, state } = await trusting();
  const wrong = {
    audience: await holder({ aud: "another" }),
    subject: await holder({ sub: "repo:acme/platform-fork:ref:refs/heads/main" }),
    issuer: await holder({ iss: `${issuer}/another` }),
    expired: await holder({ exp: usual.exp - 600 }),
    eternal: await holder({ exp: undefined }),
    early: await holder({ nbf: usual.exp }),
    key: await holder({}, (await generateKeyPair("ES256")).privateKey),
    symmetric: await holder({}, new Uint8Array(32), "HS256"),
    unsigned: clientOf(url, new UnsecuredJWT(usual).encode()),
    garbage: clientOf(url, "a.b.c"),
  };

  for (const [what, client] of Object.entries(wrong)) expect((await client.get("me")).status, what).toBe(401);

  expect((await (await holder()).get("me")).status).toBe(200);
  expect(state.asked).toEqual(["/.well-known/openid-configuration", "/keys"]);
});

test("while the issuer is down its tokens get 502, and they work once it is back", async () => {
  const { holder, state } = await trusting();
  const ci = await holder();

  state.isDown = true;
  expect((await ci.get("me")).status).toBe(502);
  state.isDown = false;
  expect((await ci.get("me")).status).toBe(200);
});

test("a trust that would admit anyone, or fetch keys in the clear, is refused", async () => {
  const { trust } = await trusting();

  expect((await trust("viewer", { subject: "*" })).body.error).toContain("everyone");
  expect((await trust("viewer", { subject: "a", issuer: "http://issuer.invalid" })).body.error).toContain("https://");
});
