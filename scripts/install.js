// Installs the dependencies if they are missing or out of date, so that every npm script works on a fresh clone.
import { execSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (
  !existsSync("node_modules/tsdown") ||
  changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")
) {
  // An outer `npm install --global` or `npm pack --dry-run` hands its flags down, so they are turned off here.
  const flags =
    "--global=false --dry-run=false --include=dev --ignore-scripts --no-save --no-audit --no-fund --prefix .";
  execSync(`npm install ${flags}`, { stdio: ["ignore", 2, 2] });
}
