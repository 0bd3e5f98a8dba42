import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { shellWith, start } from "../support/cli.ts";
import { withWeb } from "../support/files.ts";
import { outsideProject } from "./outside.ts";

const PROGRAM = `
import { writeFileSync } from "node:fs";
const state = () => ({
  env: { ...process.env },
  listeners: process.eventNames().map((name) => [String(name), process.listenerCount(name)]),
  exitCode: process.exitCode,
});
const before = state();
const library = await import("daytwo");
const daytwo = new library.Daytwo();
const { signal } = new AbortController();
const lists = await Promise.all(Array.from({ length: 11 }, () => daytwo.listNodeGroups("prod", { signal })));
const { status, readiness } = await daytwo.scaleNodeGroup("prod", "web", { desired: 3, wait: true, signal });
const isOwnError = await daytwo.describeNodeGroup("prod", "none").catch((error) => error instanceof library.DaytwoError);
await daytwo.close();
const result = { exports: Object.keys(library), count: lists[10].count, status, readiness, isOwnError };
writeFileSync("result.json", JSON.stringify({ result, before, after: state() }));
`;

test("an outside program imports the package, which prints nothing, leaves the process as it was, and lets it end", async () => {
  const shell = await shellWith(withWeb(), { updateTimeMs: 0, latencyMs: 0 });
  const project = outsideProject();
  // The suite silences the SDK's warning for itself, which an outside program would not.
  const env = { ...shell.env, AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: undefined };

  const ended = await start(process.execPath, [project.write("main.js", PROGRAM)], { env, cwd: project.path });

  expect(ended).toMatchObject({ code: 0, stdout: "", stderr: "" });
  const { result, before, after } = JSON.parse(readFileSync(join(project.path, "result.json"), "utf8"));
  expect(result).toEqual({
    exports: ["Daytwo", "DaytwoError"],
    count: 1,
    status: "succeeded",
    readiness: { ready: 3, desired: 3 },
    isOwnError: true,
  });
  expect(after).toEqual(before);
});
