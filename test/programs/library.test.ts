import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { outsideProject, ROOT } from "../library/outside.ts";
import { start } from "../support/cli.ts";

const CONSUMER = `
import { type AmiStatus, Daytwo, DaytwoError, type Forecast, type Plan, type Taskset } from "daytwo";

const daytwo = new Daytwo({ region: "us-west-2" });
export const stale: AmiStatus | undefined = (await daytwo.listNodeGroups("prod")).nodegroups[0]?.amiStatus;
export const plan: Plan = await daytwo.scaleNodeGroup("prod", "web", { desired: 1, dryRun: true });
export const scaled: Taskset = await daytwo.scaleNodeGroup("prod", "web", { desired: 1, onProgress: (each) => each.id });
export const applied: Taskset = await daytwo.apply(await daytwo.plan("cluster.yaml"), { accept: ["all"] });
export const forecast: Forecast = await daytwo.forecast({ cluster: "prod", nodeGroup: "web", change: "roll" });
export const kindOf = (error: unknown): "failed" | "refused" | false => error instanceof DaytwoError && error.kind;

// @ts-expect-error A dry run starts no taskset.
(await daytwo.scaleNodeGroup("prod", "web", { desired: 1, dryRun: true })).tasks;
// @ts-expect-error A scaling needs its size.
await daytwo.forecast({ cluster: "prod", nodeGroup: "web", change: "scale" });
`;

test("a strict TypeScript program compiles against the package's types, with no other package", async () => {
  const project = outsideProject();
  project.write("main.ts", CONSUMER);
  const compilerOptions = { strict: true, module: "nodenext", target: "es2022", types: [], noEmit: true };
  project.write("tsconfig.json", JSON.stringify({ compilerOptions }));

  const ended = await start(process.execPath, [join(ROOT, "node_modules/typescript/bin/tsc")], { cwd: project.path });

  expect(ended).toMatchObject({ code: 0, stdout: "" });
  // The link leads to daytwo's development dependencies too, which an installed copy would lack.
  expect(readFileSync(join(ROOT, "dist/index.d.ts"), "utf8")).not.toMatch(/\bfrom ["']|\bimport\(/);
});
