import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { daytwo } from "../support/cli.ts";
import { scratch, withWeb } from "../support/files.ts";
import { serverWith } from "../support/server.ts";

const TOKEN = `daytwo_${"5".repeat(64)}`;

async function listening(answer) {
  const web = createServer(answer).listen(0, "127.0.0.1");
  await once(web, "listening");
  const close = () => web.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${web.address().port}`, close };
}

/** Expects one line of error, the same words as JSON, and the token in neither. */
async function expectFailure(words, args, { DAYTWO_TOKEN = TOKEN, ...env }, code = 1) {
  const run = await daytwo([...args, "-o", "json"], { env: { DAYTWO_HOME: scratch().path, DAYTWO_TOKEN, ...env } });
  expect([run.code, run.json().error]).toEqual([code, expect.stringMatching(words)]);
  expect(run.stderr).toContain(`error: ${run.json().error}\n`);
  expect(run.stdout + run.stderr).not.toMatch(/daytwo_[0-9a-f]{64}|hunter2|\n +at /);
}

test.each([
  ["a web page", 200, "<html>", {}, /does not answer as a daytwo server does.*Check the URL/],
  ["a proxy's limit", 413, "<html>", {}, /A proxy.*Raise its limit to 16 MiB/],
  ["a redirect", 307, "", { location: "/login?secret=hunter2" }, /redirects to .*\/login, .*own URL/],
  ["a long ban", 429, "", { "retry-after": "3600" }, /status 429.*3600 seconds/],
  ["an echo of the token", 400, JSON.stringify({ error: `Bad: ${TOKEN}.`, kind: "failed" }), {}, /\(the token\)/],
])("%s in place of an answer is explained", async (_, status, body, headers, words) => {
  const { url } = await listening((_request, response) => response.writeHead(status, headers).end(body));

  await expectFailure(words, ["taskset", "list", "--verbose"], { DAYTWO_SERVER: url });
});

test("a server that is not there, or is named wrongly, is explained", async () => {
  const { url, close } = await listening((_request, response) => response.destroy());
  await expectFailure(/was lost.*may speak https/, ["history", "--server", url], {});
  close();

  await expectFailure(/refused the connection.*daytwo serve/, ["history", "--server", url], {});
  await expectFailure(/Set DAYTWO_TOKEN/, ["history"], { DAYTWO_SERVER: url, DAYTWO_TOKEN: "" });
  await expectFailure(/DAYTWO_TOKEN is set, but no server/, ["apply", "-"], { DAYTWO_SERVER: "" });
  await expectFailure(/no server's URL/, ["history"], { DAYTWO_SERVER: url.replace("//", "//me:hunter2@") });
  await expectFailure(/--profile does not go with DAYTWO_SERVER/, ["apply", "-", "--profile=a"], {
    DAYTWO_SERVER: url,
  });
  await expectFailure(/--region does not go with/, ["taskset", "reap", "-r", "us-west-2", "--server", url], {});
  await expectFailure(/runs on this machine/, ["import", "prod", "--server", url], {});
});

test("a wrong path, or a token that is unknown, too weak or for other clusters, changes nothing", async () => {
  const server = await serverWith(withWeb());
  const apply = ["apply", server.write("prod.yaml", withWeb({ maxSize: 6 })), "--yes", "--server", server.url];
  const as = async (...rights) => ({ DAYTWO_TOKEN: (await server.as(...rights)).token });

  await expectFailure(/refuses DAYTWO_TOKEN.*daytwo token create/, apply, {});
  await expectFailure(/another DAYTWO_HOME.*unset DAYTWO_TOKEN/, ["token", "list", "--server", server.url], {});
  await expectFailure(/Check the URL's path/, ["history", "--server", `${server.url}/other`], await as("admin"));
  await expectFailure(/needs the role operator/, apply, await as("viewer"), 3);
  await expectFailure(/not for this cluster/, apply, await as("operator", { clusters: ["*/dev"] }), 3);

  expect(server.changes()).toEqual([]);
  expect(JSON.stringify(server.logged)).not.toMatch(/daytwo_[0-9a-f]{64}/);
});

test("an apply waits out a rate limit, and one whose answer is lost starts one taskset", async () => {
  const server = await serverWith(withWeb());
  const keys = [];
  const proxy = await listening(async (request, response) => {
    const { method, url, headers } = request;
    const attempt = url.endsWith("/apply") ? keys.push(headers["idempotency-key"]) : 0;
    if (attempt === 1) return response.writeHead(429, { "retry-after": "1" }).end();
    const body = method === "POST" ? await buffer(request) : undefined;
    const reply = await fetch(server.url + url, { method, headers, body });
    const text = await reply.text();
    return attempt === 2 ? response.destroy() : response.writeHead(reply.status).end(text);
  });

  const file = server.write("prod.yaml", withWeb({ maxSize: 6 }));
  const applied = await server.remote("apply", file, "--yes", "--server", proxy.url, "-o", "json");

  expect(applied).toMatchObject({ code: 0, stderr: expect.stringMatching(/status 429.*Trying again/) });
  expect(keys).toEqual(Array(3).fill(keys[0]));
  expect((await server.admin.get("tasksets")).body.items).toMatchObject([{ id: applied.json().id }]);
});
