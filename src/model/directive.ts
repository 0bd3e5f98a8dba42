import { z } from "zod";
import type { DesiredCluster } from "./desired.ts";
import type { Source } from "./place.ts";

/** What `nodegroup scale` or `nodegroup upgrade` asks for, in place of a file. It is stored for a retry. */
export const directiveSchema = z.object({
  name: z.string(),
  region: z.string(),
  account: z.string(),
  only: z.enum(["size", "image"]),
  nodeGroups: z.array(
    z.object({
      name: z.string(),
      kind: z.enum(["managed", "self-managed"]),
      desiredCapacity: z.number().optional(),
      minSize: z.number().optional(),
      maxSize: z.number().optional(),
      version: z.string().optional(),
      releaseVersion: z.string().optional(),
      ami: z.string().optional(),
    }),
  ),
});
export type Directive = z.infer<typeof directiveSchema>;

const FLAGS = {
  desiredCapacity: "--desired",
  minSize: "--min",
  maxSize: "--max",
  version: "--version",
  releaseVersion: "--release",
  ami: "--ami",
};

/** A refusal then names the group and the flag, where for a file it names a line. */
function sourceOf(name: string): Source {
  const place = { file: "", line: 0, path: name };
  const fields = Object.entries(FLAGS).map(([field, flag]) => [field, { ...place, path: `${name} ${flag}` }] as const);
  return { place, fields: new Map(fields) };
}

export const desiredBy = ({ nodeGroups, ...cluster }: Directive): DesiredCluster => ({
  ...cluster,
  source: sourceOf(cluster.name),
  format: "eksctl",
  nodeGroups: nodeGroups.map((group) => ({ ...group, source: sourceOf(group.name), unmanaged: [] })),
  addons: [],
  unmanaged: [],
});
