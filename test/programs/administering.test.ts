import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { daytwo } from "../support/cli.ts";
import { rafay, scratch, withWeb } from "../support/files.ts";
import { clientOf, serverWith } from "../support/server.ts";

const ARN = "arn:aws:eks:us-west-2:111122223333:cluster/prod";
const ROLE = "arn:aws:iam::111122223333:role/deployer";
const DEPLOYER = {
  apiVersion: "infra.k8smgmt.io/v3",
  kind: "Credentials",
  metadata: { name: "deployer" },
  spec: {
    provider: "aws",
    type: "ClusterProvisioning",
    credentials: { type: "Role", arn: ROLE, externalId: "hunter2" },
  },
};

describe.each([
  ["in the database", "env"],
  ["through the server", "remoteEnv"],
])("%s", (_, variables) => {
  async function administered() {
    const server = await serverWith([rafay(withWeb(), { cloudCredentials: "deployer" }), DEPLOYER]);
    const run = (words, input = undefined) => daytwo(words.split(" "), { env: server[variables], input });
    return { ...server, run, data: async (words) => (await run(`${words} -o json`)).json() };
  }

  test("a token is printed once and alone, works within its rights, and is revoked", async () => {
    const { run, data, url } = await administered();

    const made = await run("token create --role operator --name ci --cluster */prod --expires 2h");
    expect(made.stdout).toMatch(/^daytwo_[0-9a-f]{64}\n$/);
    const holder = clientOf(url, made.stdout.trim());
    const { id, ...me } = (await holder.get("me")).body;
    expect(me).toMatchObject({ role: "operator", clusters: ["*/prod"] });
    await run(
      "token trust --role viewer --issuer http://127.0.0.1:1 --audience daytwo --subject repo:* --claim ref=main",
    );
    await run(`token revoke ${id}`);

    expect((await holder.get("me")).status).toBe(401);
    const [trusted, revoked] = await data("token list");
    expect(trusted).toMatchObject({ role: "viewer", trust: { subject: "repo:*", claims: { ref: "main" } } });
    expect(revoked).toMatchObject({ id, name: "ci", revokedAt: expect.any(String) });
    expect(Date.parse(revoked.expiresAt) - Date.parse(revoked.createdAt)).toBe(7_200_000);
    expect(made.stderr + JSON.stringify(revoked)).not.toContain(holder.token);
  });

  test("a cluster is registered with credentials, whose external id is kept secret", async () => {
    const { run, data, admin, path } = await administered();

    const added = await run(`credentials add deployer --role-arn ${ROLE} --external-id-stdin`, "hunter2\n");
    expect(added.stdout).toMatch(/deployer +- +arn:\S+ +set/);
    expect((await run("cluster register prod --credentials deployer --project shop")).stdout).toContain(ARN);

    expect((await admin.get("clusters")).body.items).toMatchObject([{ arn: ARN, credentials: "deployer" }]);
    expect((await run("cluster list --project shop")).stdout).toMatch(/prod .*1\.33 +ACTIVE +shop +deployer/);
    for (const name of readdirSync(path)) expect(readFileSync(join(path, name), "latin1")).not.toContain("hunter2");

    await run("cluster deregister prod");
    await run("credentials remove deployer");
    expect(await data("credentials list")).toEqual([]);
    expect(await data("cluster register --all")).toEqual({ registered: [ARN] });
  });
});

test("nothing is stored in a server's database under another key", async () => {
  const server = await serverWith(withWeb());
  const env = { ...server.env, DAYTWO_KEY: "7".repeat(64) };

  const runs = await Promise.all([
    daytwo(["apply", server.write("prod.yaml", withWeb({ maxSize: 6 })), "--yes"], { env }),
    daytwo(["credentials", "add", "deployer", "--role-arn", ROLE, "--external-id-stdin"], { env, input: "hunter2" }),
  ]);

  expect(runs).toMatchObject(Array(2).fill({ code: 1, stderr: expect.stringContaining("served with another key") }));
  expect([server.changes(), (await server.admin.get("credentials")).body.items]).toEqual([[], []]);
});

test.each([
  ["token create --role admin --cluster prod", "Correct --cluster"],
  ["token trust --role admin --issuer http://127.0.0.1:1 --audience a --subject *", "would admit everyone"],
  ["token revoke daytwo_hunter2", "Give the token's id"],
  ["credentials add deployer", "Give a profile, a role's ARN or both"],
  ["cluster register", "Name one cluster"],
])("`%s` is refused", async (words, reason) => {
  const { code, stdout, stderr } = await daytwo(words.split(" "), { env: { DAYTWO_HOME: scratch().path } });

  expect([code, stdout, stderr]).toEqual([1, "", expect.stringContaining(reason)]);
  expect(stderr).not.toContain("hunter2");
});
