import { readFileSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BIN, daytwo, shellWith, start } from "../support/cli.ts";
import { withWeb, yamlOf } from "../support/files.ts";

test("a stalled upgrade is reaped and retried without its file, and the history tells of it all", async () => {
  const shell = await shellWith(withWeb());
  const file = shell.write("prod.yaml", yamlOf(withWeb({}, { version: "1.34" })));
  const plan = join(shell.path, "prod.plan");
  const unstick = shell.inject({ action: "UpdateClusterVersion", kind: "stall-update" });
  await shell.daytwo("plan", file, "--out", plan);
  const { id } = (await shell.daytwo("apply", plan, "--yes", "--no-wait", "--accept", "a-code", "-o", "json")).json();
  for (const path of [file, plan]) rmSync(path);

  expect((await shell.daytwo("taskset", "reap", "-o", "json")).json()).toEqual([]);
  const reaping = await daytwo(["taskset", "reap"], { env: { ...shell.env, DAYTWO_EXPIRY: "1ms" } });
  expect([reaping.code, reaping.stdout]).toEqual([0, expect.stringMatching(/reaped[\s\S]*not stopped: EKS update/)]);

  const retrying = shell.daytwo("taskset", "retry", "-o", "json");
  retrying.child.stderr.on("data", (text) => /adopted/.test(text) && unstick());
  expect((await retrying).json()).toMatchObject({ status: "succeeded", retryOf: id, accepted: ["a-code"] });
  expect(shell.changes().filter((action) => action === "UpdateClusterVersion")).toHaveLength(1);

  const by = { user: expect.stringContaining(`@${hostname()}`), identity: expect.stringMatching(/^arn:/), via: "cli" };
  expect((await shell.daytwo("history", "--cluster", "prod", "--since", "1d", "-o", "json")).json()).toMatchObject([
    { history: [{ action: "retried", by }, { action: "succeeded" }] },
    {
      planned: { verdict: "safe" },
      history: [
        { action: "applied", by, accepted: ["a-code"] },
        { action: "reaped", by },
      ],
    },
  ]);
});

test("a disk that takes no more fails an apply before any change, and leaves the database whole", async () => {
  const shell = await shellWith(withWeb());
  const file = shell.write("prod.yaml", yamlOf(withWeb({ maxSize: 9 })));
  await shell.daytwo("taskset", "list");
  const before = readFileSync(join(shell.path, "daytwo.db"));

  // No file may grow past a block or two, so SQLite cannot write its journal.
  const limited = ["-c", 'ulimit -f 2; exec "$@"', "sh", process.execPath, BIN, "apply", file, "--yes"];
  const { code, stderr } = await start("sh", limited, { env: shell.env });

  expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: daytwo cannot use its database.*Free some space/)]);
  expect(shell.changes()).toEqual([]);
  expect(readFileSync(join(shell.path, "daytwo.db")).equals(before)).toBe(true);
});
