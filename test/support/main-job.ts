import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";

// The README's example: 1.32 to 1.34, a new group, a grown and relabelled one, and a newer add-on.

const example = (name) => fileURLToPath(new URL(`../../examples/${name}`, import.meta.url));
export const BEFORE_PATH = example("cluster.yaml");
export const AFTER_PATH = example("cluster-edited.yaml");
export const BEFORE = parse(readFileSync(BEFORE_PATH, "utf8"));
export const AFTER = parse(readFileSync(AFTER_PATH, "utf8"));

/** How often the job starts each thing that must not be started twice. */
export const STARTS = {
  StartInsightsRefresh: 2,
  UpdateClusterVersion: 2,
  UpdateNodegroupVersion: 1,
  UpdateNodegroupConfig: 2,
  CreateRole: 1,
  AttachRolePolicy: 4,
  CreateLaunchTemplate: 1,
  CreateNodegroup: 1,
  UpdateAddon: 1,
};

export const countStarts = (actions) =>
  Object.fromEntries(Object.keys(STARTS).map((name) => [name, actions.filter((action) => action === name).length]));
