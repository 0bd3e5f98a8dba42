import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { applyPatch } from "diff";
import picocolors from "picocolors";
import { expect, test } from "vitest";
import { diffForTerminal } from "../../src/cli/render/tolerations.ts";
import { migrateFiles } from "../../src/tolerations/files.ts";
import { saveAll } from "../../src/tolerations/save.ts";
import { daytwo } from "../support/cli.ts";
import { scratch } from "../support/files.ts";

const BEFORE = "\uFEFFkind: Pod\r\nspec:\r\n  tolerations:\r\n  - key: azure.com/iotedge";
const AFTER = BEFORE.replace(
  "azure.com/iotedge",
  "virtual-kubelet.io/provider\r\n    operator: Equal\r\n    value: iotedge\r\n    effect: NoSchedule",
);
const read = (path) => readFileSync(path, "utf8");

test("a write keeps the mode and the link, and leaves alone what needs nothing", async () => {
  const { path, write } = scratch();
  const [pod, other, link] = [write("pod", BEFORE), write("other", "a: b"), `${path}/link`];
  chmodSync(pod, 0o664);
  symlinkSync(pod, link);
  const { ino } = statSync(other);

  const { files, written } = await migrateFiles([link, pod, other], "write", false);

  expect([files.map(({ file }) => file), written]).toEqual([[link, other], true]);
  expect([read(pod), statSync(pod).mode & 0o777, lstatSync(link).isSymbolicLink()]).toEqual([AFTER, 0o664, true]);
  expect([statSync(other).ino, readdirSync(path)]).toEqual([ino, ["link", "other", "pod"]]);
});

test("one file that cannot be read, or cannot be saved, keeps all from being written", async () => {
  const { path, write } = scratch();
  const pod = write("pod", BEFORE);
  const report = await migrateFiles([pod, `${path}/missing`], "write", false);
  expect(report).toMatchObject({ written: false, problems: [{ file: `${path}/missing`, severity: "error" }] });

  const rewrites = [pod, path].map((realPath) => ({ name: realPath, realPath, text: AFTER }));
  await expect(saveAll(rewrites)).rejects.toThrow("Nothing was written");
  expect([read(pod), readdirSync(path)]).toEqual([BEFORE, ["pod"]]);
});

test("a diff shows nothing of a Secret, or is left out", async () => {
  const { write } = scratch();
  const secret = { stringData: { a: "hunter2" }, kind: "Secret" };
  const beside = write("a", `${BEFORE}\n---\n${JSON.stringify(secret)}\n`);
  const within = write("b", JSON.stringify({ items: [secret, { tolerations: [{ key: "azure.com/iotedge" }] }] }));

  const report = await migrateFiles([beside, within], "diff", false);

  expect(JSON.stringify(report)).not.toContain("hunter2");
  expect(report.files[0].diff).toContain("+    value: iotedge");
  expect(report.problems).toMatchObject([{ file: within, severity: "error" }]);
});

test("a terminal gets colours from daytwo, and no control character from the file", () => {
  const colors = picocolors.createColors(true);
  const shown = diffForTerminal("--- a/x\n+++ b/x\n-a\x1b[2J\r\n+\tb\rc\n", colors);
  expect(shown.split("\n").slice(2)).toEqual([colors.red("-a\\u001b[2J"), colors.green("+\tb\\u000dc"), ""]);
});

test("the command shows a diff that applies, fails a check, and filters standard input", async () => {
  const { path, write } = scratch();
  const pod = write("pod.yaml", BEFORE);
  const run = (...args) => daytwo(["migrate-tolerations", ...args], { cwd: path, input: BEFORE });
  const [diff, check, piped] = await Promise.all([
    run("./pod.yaml"),
    run("--check", "-f", "pod.yaml", "-o", "json"),
    run("--write", "-"),
  ]);

  expect(diff).toMatchObject({ code: 0, stdout: expect.stringMatching(/^--- a\/pod.yaml\n/) });
  expect([applyPatch(BEFORE, diff.stdout), read(pod)]).toEqual([AFTER, BEFORE]);
  const files = [{ file: "pod.yaml", changes: [{ line: 4, action: "rewrite" }] }];
  expect([check.code, check.json()]).toEqual([1, { files, written: false, problems: [] }]);
  expect(piped).toMatchObject({ code: 0, stdout: AFTER });
});

test.each([
  ["--write --check pod", "cannot be used with"],
  ["--cluster --write", "cannot be used with"],
  ["--cluster pod", "looks like a file"],
  ["pod --cluster", "cannot be read in one run"],
])("%s is refused", async (words, why) => {
  const { path, write } = scratch();
  write("pod", BEFORE);
  const ended = await daytwo(["migrate-tolerations", ...words.split(" ")], {
    cwd: path,
    env: { KUBECONFIG: `${path}/none` },
  });
  expect(ended).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining(why) });
});
