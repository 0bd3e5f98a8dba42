import { readFileSync } from "node:fs";
import { get } from "node:https";
import { generate } from "selfsigned";
import { expect, test } from "vitest";
import { BIN, daytwo, shellWith, start } from "../support/cli.ts";
import { withWeb } from "../support/files.ts";
import { clientOf, eventually } from "../support/server.ts";

const urlIn = ({ output }) => eventually(() => /Serving at (\S+)/.exec(output.stdout)[1]);

test("with no settings it listens on loopback, says how to get in, logs JSON, and stops when asked", async () => {
  const shell = await shellWith(withWeb({}, { metadata: { region: "eu-west-1" } }));
  const serving = shell.daytwo("serve", "--port", "0", "--region", "us-west-2");
  const url = await urlIn(serving);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  const { stdout: token } = await shell.daytwo("token", "create", "--role", "operator");
  expect(token).toMatch(/^daytwo_\w+\n$/);
  const client = clientOf(url, token.trim());
  const mend = shell.inject({ kind: "stall-update", action: "UpdateNodegroupConfig" });
  const { id } = (await client.apply(withWeb({ maxSize: 9 }, { metadata: { region: "eu-west-1" } }))).body;
  const following = client.get(`tasksets/${id}/events`);
  await eventually(async () => expect((await client.get("/metrics")).body).toContain('tasksets{status="running"} 1'));
  await eventually(() => expect(shell.changes()).toHaveLength(1));

  const taken = await shell.daytwo("serve", "--port", new URL(url).port);
  expect([taken.code, taken.stderr]).toEqual([1, expect.stringContaining("Give another --port")]);
  serving.child.kill("SIGTERM");

  const { code, stderr } = await serving;
  expect([code, (await following).status]).toEqual([0, 200]);
  const lines = stderr.trim().split("\n").map(JSON.parse);
  expect(lines.filter(({ level }) => level > 30)).toMatchObject([{ msg: expect.stringContaining("token create") }]);
  expect(stderr).not.toContain(token.trim());

  mend();
  const again = clientOf(await urlIn(shell.daytwo("serve", "--port", "0")), token.trim());
  expect((await again.settled(id)).status).toBe("succeeded");
  expect(shell.changes()).toHaveLength(1);
});

test("on a terminal, the first start prints a token that works", async () => {
  const { env, path } = await shellWith(withWeb());
  const command = 'exec "$NODE" "$BIN" serve --port 0';
  const terminal = start("script", ["-qec", command, "/dev/null"], {
    env: { ...env, NODE: process.execPath, BIN },
    input: null,
  });

  const url = await urlIn(terminal);

  const [, token] = /DAYTWO_TOKEN=(\w+)/.exec(terminal.output.stdout);
  expect((await clientOf(url, token).get("me")).body.role).toBe("admin");
  expect(readFileSync(`${path}/daytwo.db`, "latin1")).not.toContain(token);
  terminal.child.stdin.write("\x03");
  expect((await terminal).code).toBe(0);
});

test("it speaks HTTPS when it is given a certificate, and says what is wrong with its settings", async () => {
  const { env, write } = await shellWith(withWeb());
  const extensions = [{ name: "subjectAltName", altNames: [{ type: 7, ip: "127.0.0.1" }] }];
  const pair = await generate(undefined, { keyType: "ec", algorithm: "sha256", extensions });
  const [cert, key] = [write("cert.pem", pair.cert), write("key.pem", pair.private)];
  const serve = (flags, more = {}) => daytwo(["serve", "--port", "0", ...flags], { env: { ...env, ...more } });

  const url = await urlIn(serve(["--tls-cert", cert, "--tls-key", key]));

  const reply = await new Promise((resolve, reject) => {
    get(`${url}/healthz`, { ca: pair.cert }, resolve).on("error", reject);
  });
  expect(reply.resume().statusCode).toBe(200);
  for (const [failing, words] of [
    [() => serve(["--tls-cert", cert]), "Give both"],
    [() => serve(["--tls-cert", key, "--tls-key", cert]), "pair of PEM files"],
    [() => serve([], { DAYTWO_DATABASE_URL: "postgres://me:hunter2@127.0.0.1:1/db" }), "127.0.0.1:1/db"],
    [() => serve([], { DAYTWO_KEY: "hunter2" }), "shorter than 32"],
    [() => serve([], { DAYTWO_KEY: "hunter2".repeat(5) }), "another key"],
  ]) {
    const { code, stderr } = await failing();
    expect([code, stderr]).toEqual([1, expect.stringContaining(words)]);
    expect(stderr).not.toMatch(/hunter2|\n\s+at /);
  }
});
