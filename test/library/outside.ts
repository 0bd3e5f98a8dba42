import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { scratch } from "../support/files.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** The folder of somebody else's program, which depends on the built package and on nothing else. */
export function outsideProject() {
  const project = scratch();
  project.write("package.json", '{"type": "module"}');
  mkdirSync(join(project.path, "node_modules"));
  symlinkSync(ROOT, join(project.path, "node_modules", "daytwo"));
  return project;
}
