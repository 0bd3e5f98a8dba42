import type { TextMap } from "./desired.ts";
import { MADE_BY_DAYTWO } from "./ownership.ts";

/** `other` stands for the console, Terraform and the like. Rafay calls their groups imported. */
export type Maker = "eksctl" | "Rafay" | "daytwo" | "other";

/** Who made a node group. eksctl comes first, as Rafay can take over its groups, and daytwo can replace them. */
export function makerOf(tags: TextMap): Maker {
  const has = (key: string): boolean => Object.hasOwn(tags, key);
  if (has("alpha.eksctl.io/nodegroup-name")) return "eksctl";
  if (has("alpha.rafay.io/nodegroup-name")) return "Rafay";
  return Object.keys(MADE_BY_DAYTWO).some(has) ? "daytwo" : "other";
}
