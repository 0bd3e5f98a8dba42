import { createHash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { DescribeClusterCommand } from "@aws-sdk/client-eks";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { connect } from "../../src/aws/clients.ts";
import { Keys } from "../../src/aws/keys.ts";
import { findCluster } from "../../src/observe/find-cluster.ts";
import { scratch } from "../support/files.ts";
import { awsThat, json, jsonError } from "./server.ts";

const MINUTE = 60_000;
const pass = (ms) => vi.setSystemTime(Date.now() + ms);
const describe = ({ eks }) => eks.send(new DescribeClusterCommand({ name: "prod" }));

beforeEach(() => {
  vi.useFakeTimers({ toFake: ["Date"] });
  vi.stubEnv("AWS_ACCESS_KEY_ID", "");
  vi.stubEnv("AWS_DISABLE_CLOCK_SKEW_CORRECTION", "true");
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

test("keys are renewed once, ahead of their end, and serve on while their source is away", async () => {
  let [loads, isAway] = [0, false];
  const keys = new Keys(async () => {
    loads++;
    if (isAway) throw new Error("away");
    return { accessKeyId: `key ${loads}`, secretAccessKey: "s", expiration: new Date(Date.now() + 60 * MINUTE) };
  });
  const idAfter = async (minutes, lastingMs = undefined) => {
    pass(minutes * MINUTE);
    const [{ accessKeyId }] = await Promise.all([keys.lasting(lastingMs), keys.lasting(lastingMs)]);
    return accessKeyId;
  };

  expect([await idAfter(0), await idAfter(54), await idAfter(2)]).toEqual(["key 1", "key 1", "key 2"]);
  expect([await idAfter(46), await idAfter(0, 15 * MINUTE)]).toEqual(["key 2", "key 3"]);
  isAway = true;
  expect([await idAfter(56), await idAfter(0), loads]).toEqual(["key 3", "key 3", 4]);
  await expect(idAfter(4)).rejects.toThrow("away");
});

test("keys of another account, written over those that have expired, are never used on the cluster", async () => {
  const callers = [];
  let expired = "";
  const endpoint = await awsThat(({ url, headers }) => {
    const [, key, account] = /Credential=((\d+)\w*)/.exec(headers.authorization);
    const identity = `<R><GetCallerIdentityResult><Account>${account}</Account></GetCallerIdentityResult></R>`;
    if (url === "/") return [200, identity];
    callers.push(key);
    if (key === expired) return jsonError(403, "ExpiredTokenException", "The token is expired");
    return json({ cluster: { arn: `arn:aws:eks:us-west-2:${account}:cluster/prod` } });
  });
  const { write } = scratch();
  const signIn = (key) => write("credentials", `[default]\naws_access_key_id = ${key}\naws_secret_access_key = s`);
  vi.stubEnv("AWS_SHARED_CREDENTIALS_FILE", signIn("111a"));
  const aws = await connect({ region: "us-west-2", endpoint });
  await findCluster(aws, "prod");
  expired = "111a";

  signIn("222a");
  await expect(describe(aws)).rejects.toMatchObject({
    trouble: "credentials",
    message: expect.stringContaining("now for account 222, but the cluster is in 111"),
  });
  signIn("111b");
  await describe(aws);

  expect(callers).toEqual(["111a", "111a", "111a", "111b"]);
});

test.each([
  ["the portal", "/federation/credentials", 60, () => jsonError(401, "UnauthorizedException", "Session token invalid")],
  ["the renewal of its token", "/token", -1, () => jsonError(400, "InvalidGrantException", "Invalid refresh token")],
])("with SSO, an outage of %s passes, and a refusal needs a new sign-in", async (_, path, minutesLeft, refuse) => {
  let answer = () => jsonError(503, "InternalServerException", "Away");
  const endpoint = await awsThat(({ url }) => (url.startsWith(path) ? answer() : json({})));
  const home = scratch();
  const session = `session${minutesLeft}`;
  const token = { accessToken: "t", clientId: "c", clientSecret: "s", refreshToken: "r" };
  const expiresAt = new Date(Date.now() + minutesLeft * MINUTE);
  mkdirSync(`${home.path}/.aws/sso/cache`, { recursive: true });
  home.write(
    `.aws/sso/cache/${createHash("sha1").update(session).digest("hex")}.json`,
    JSON.stringify({ ...token, expiresAt }),
  );
  const profile = `[default]\nsso_session = ${session}\nsso_account_id = 1\nsso_role_name = r`;
  const config = `${profile}\n[sso-session ${session}]\nsso_region = us-west-2\nsso_start_url = ${endpoint}`;
  vi.stubEnv("HOME", home.path);
  vi.stubEnv("AWS_CONFIG_FILE", home.write("config", config));
  const aws = await connect({ region: "us-west-2", endpoint });

  for (const seconds of [0, 5, 40]) {
    pass(seconds * 1000);
    await expect(describe(aws)).rejects.toMatchObject({ trouble: "transient" });
  }
  answer = refuse;
  pass(MINUTE);
  await expect(describe(aws)).rejects.toMatchObject({ trouble: "credentials" });
});

test("what a failed credential_process was given, or has printed, is in no message", async () => {
  const config = "[default]\ncredential_process = echo hunter2 >&2 && false\n";
  vi.stubEnv("AWS_CONFIG_FILE", scratch().write("config", config));

  const { message } = await describe(await connect({ region: "us-west-2" })).catch((error) => error);

  expect(message).toContain("no valid AWS credentials");
  expect(message).not.toContain("hunter2");
});
