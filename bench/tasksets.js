// The built program against the sandbox, in real time: how long an apply takes, and how soon a dead one moves again.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { FILES } from "./tasksets/files.js";

const LATENCY_MS = 20;
/** How long an update takes in each trial. */
const TRIALS = { "apply.js": Number(process.argv[2] ?? 20_000), "resume.js": 1000 };

const near = (path) => fileURLToPath(new URL(path, import.meta.url));
const cwd = mkdtempSync(join(tmpdir(), "daytwo-bench-"));
for (const [name, content] of Object.entries(FILES)) writeFileSync(join(cwd, name), JSON.stringify(content));

const statuses = Object.entries(TRIALS).map(([script, updateMs]) => {
  const sandbox = `sandbox --from before.json --workloads workloads.json --log calls.jsonl --latency ${LATENCY_MS} --update-time ${updateMs}`;
  const trial = [process.execPath, near(`tasksets/${script}`), String(updateMs)];
  writeFileSync(join(cwd, "calls.jsonl"), "");
  const args = [near("../dist/daytwo.js"), ...sandbox.split(" "), "--", ...trial];
  return spawnSync(process.execPath, args, { cwd, stdio: "inherit" }).status;
});
rmSync(cwd, { recursive: true });
console.log(`${LATENCY_MS} ms to each call, Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}`);
process.exitCode = statuses.every((status) => status === 0) ? 0 : 1;
