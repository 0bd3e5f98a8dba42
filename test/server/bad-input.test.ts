import { expect, test } from "vitest";
import { withWeb, yamlOf } from "../support/files.ts";
import { clientOf, serverWith } from "../support/server.ts";

const YAML = yamlOf(withWeb({ maxSize: 9 }));

test("a file gives the same plan however it is saved and labelled", async () => {
  const { admin } = await serverWith(withWeb());
  const stepsOf = async (body, headers = {}) => (await admin.post("plans", Buffer.from(body), headers)).body.steps;
  const clean = await stepsOf(YAML, { "content-type": "application/yaml" });
  expect(clean).toHaveLength(1);

  const json = JSON.stringify(withWeb({ maxSize: 9 }), null, "\t");
  const bundle = JSON.stringify({ files: [{ name: "a.yaml", text: `\uFEFF${YAML}` }] });
  for (const body of [YAML, `\uFEFF# ours\r\n${YAML.replaceAll("\n", "\r\n")}`, json, `\uFEFF${json}`, bundle]) {
    for (const type of [
      undefined,
      "yaml",
      "application/json",
      "application/x-www-form-urlencoded",
      "text/plain; charset=utf-8",
    ]) {
      expect(await stepsOf(body, type && { "content-type": type })).toEqual(clean);
    }
  }
});

test("1.30 keeps its zero in JSON too", async () => {
  const { admin } = await serverWith(withWeb({}, { version: "1.30" }));

  const { body } = await admin.post(
    "plans",
    JSON.stringify(withWeb({}, { version: "1.30" })).replace('"1.30"', "1.30"),
  );

  expect(body).toMatchObject({ steps: [], refusals: [] });
});

test("a bad request is told what is wrong, and changes nothing", async () => {
  const server = await serverWith(withWeb());
  const scale = "clusters/prod/nodegroups/web/scale";
  const cases = [
    ["tasksets", undefined, 400, "The body is empty"],
    ["tasksets", Buffer.from(YAML, "utf16le").fill(0xff, 0, 1), 400, "not UTF-8"],
    ["tasksets", YAML.replace("maxSize", "maxSise"), 422, /cluster.yaml:\d+: .*maxSize/],
    ["tasksets", { files: [{ name: "a.yaml" }] }, 400, "files.0.text"],
    ["tasksets", `${YAML}${"# padding\n".repeat(600_000)}`, 422, "limit of 5 MB"],
    ["tasksets", yamlOf(withWeb({}, { metadata: { name: "gone" } })), 404, "There is no cluster gone"],
    ["tasksets?dryRun=true", YAML, 400, "dryRun"],
    ["tasksets?prune=perhaps", YAML, 400, "prune: Give true or false"],
    ["tasksets?account=999999999999", YAML, 422, "pinned to account 999999999999"],
    ["tasksets?region=eu-west-1", YAML, 422, "eu-west-1"],
    [scale, '{"desired": 3', 400, "not JSON"],
    [scale, { desired: 3, dryrun: true }, 400, "dryrun"],
    [`${scale}?dryRun=true`, { desired: 3 }, 400, "dryRun"],
    [scale, { desired: "3" }, 400, "desired"],
    [scale, {}, 400, "Give desired, min or max"],
    ["clusters/prod/nodegroups/api/scale", { desired: 3 }, 404, "api"],
    ["tasksets/ts-none/cancel", undefined, 404, "There is no taskset ts-none"],
    ["tasksets/reap?only=ts-none", { expiry: 0 }, 400, "only"],
    ["plans/pl-none/apply", undefined, 404, "Plan again"],
    ["plans/pl-none/apply?dryRun=true", undefined, 400, "dryRun"],
    ["tokens", { role: "admin", clusters: ["prod"] }, 400, "pattern of ARNs"],
    ["tokens", { role: "admin", clusters: [] }, 400, "clusters"],
    ["tokens", { role: "admin", name: "x".repeat(2 ** 20) }, 413, "limit of 1 MiB"],
  ];

  for (const [path, body, status, words] of cases) {
    const reply = await server.admin.post(path, body);
    expect([reply.status, reply.body.error], path).toEqual([status, expect.stringMatching(words)]);
  }
  expect(server.changes()).toEqual([]);
  expect(server.logged.filter(({ level }) => level >= 50)).toEqual([]);
});

test("each token has its own limit of requests, strangers share one, and health checks have none", async () => {
  const server = await serverWith(withWeb(), { rateLimit: 3 });
  const statuses = async (client, path) => {
    const all = [];
    for (let n = 0; n < 4; n++) all.push((await client.get(path)).status);
    return all;
  };

  expect(await statuses(clientOf(server.url), "me")).toEqual([401, 401, 401, 429]);
  expect(await statuses(server.admin, "me")).toEqual([200, 200, 200, 429]);
  expect(await statuses(await server.as("viewer"), "me")).toEqual([200, 200, 200, 429]);
  expect(await statuses(clientOf(server.url), "/readyz")).toEqual([200, 200, 200, 200]);
  expect(Number((await server.admin.get("me")).headers.get("retry-after"))).toBeGreaterThan(0);
});

test("a cursor that no page gave is refused, and does not pass for the end of the list", async () => {
  const { admin } = await serverWith(withWeb());

  for (const list of ["tasksets", "history", "plans"]) {
    const { status, body } = await admin.get(`${list}?cursor=2`);
    expect([status, body.error], list).toEqual([422, expect.stringContaining("no cursor")]);
  }
});
