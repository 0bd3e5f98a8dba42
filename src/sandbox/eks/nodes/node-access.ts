import { parse, stringify } from "yaml";
import { z } from "zod";
import type { Cloud } from "../../cloud/cloud.ts";
import type { Region } from "../../cloud/region.ts";
import type { Role } from "../../iam/records.ts";
import { bodyOf } from "../../kubernetes/api.ts";
import type { Work } from "../../kubernetes/work.ts";
import { addAccessEntry } from "../access-entries.ts";
import type { Cluster } from "../records.ts";

// Which roles may run nodes: by an access entry or, failing that, by a row in aws-auth.

const CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps";
const AWS_AUTH = `${CONFIG_MAPS}/aws-auth`;

interface AwsAuth {
  readonly metadata: { readonly name: string };
  readonly data?: { readonly mapRoles?: string };
}

const rowsSchema = z.array(z.looseObject({ rolearn: z.string().optional(), groups: z.array(z.string()).optional() }));
type Rows = z.output<typeof rowsSchema>;

/** The authenticator knows a role only without its path. */
export const withoutPath = (roleArn: string): string => roleArn.replace(/:role\/.*\//, ":role/");

/** Text that cannot be read lets nobody in. */
function rowsOf({ data }: AwsAuth): Rows {
  try {
    return rowsSchema.parse(parse(data?.mapRoles ?? "[]", { logLevel: "error" }));
  } catch {
    return [];
  }
}

/** EKS writes to aws-auth where the cluster has it, and makes an entry where it has not. */
export function admitManagedRole(cloud: Cloud, region: Region, cluster: Cluster, principalArn: string): void {
  if (cluster.authenticationMode !== "API") cluster.mappingsDue.set(withoutPath(principalArn), "add");
  else if (!cluster.accessEntries.has(principalArn)) {
    addAccessEntry(cloud, region, cluster, { principalArn, type: "EC2_LINUX" });
  }
}

/** The row goes with the last managed group that has the role, whoever else needs it. An entry stays. */
export function dismissManagedRole(cluster: Cluster, roleArn: string): void {
  const isInUse = [...cluster.nodeGroups.values()].some(
    (group) => withoutPath(group.nodeRole) === withoutPath(roleArn),
  );
  if (cluster.authenticationMode !== "API" && !isInUse) cluster.mappingsDue.set(withoutPath(roleArn), "remove");
}

/** A write that loses a race is made again the next time. */
export function* writeMappings({ mappingsDue }: Cluster): Work {
  if (mappingsDue.size === 0) return;
  const due = [...mappingsDue];
  const found = yield { method: "GET", path: AWS_AUTH };
  const isNew = found.status === 404;
  const old: AwsAuth = isNew ? { metadata: { name: "aws-auth" } } : bodyOf(found);
  let rows = rowsOf(old);
  for (const [rolearn, change] of due) {
    const others = rows.filter((row) => row.rolearn !== rolearn);
    const row = {
      groups: ["system:bootstrappers", "system:nodes"],
      rolearn,
      username: "system:node:{{EC2PrivateDNSName}}",
    };
    if (change === "remove") rows = others;
    else if (others.length === rows.length) rows = [...rows, row];
  }
  const body = { ...old, apiVersion: "v1", kind: "ConfigMap", data: { ...old.data, mapRoles: stringify(rows) } };
  const reply = yield { method: isNew ? "POST" : "PUT", path: isNew ? CONFIG_MAPS : AWS_AUTH, body };
  if (reply.status === 409) return;
  bodyOf(reply);
  for (const [rolearn, change] of due) if (mappingsDue.get(rolearn) === change) mappingsDue.delete(rolearn);
}

/** Undefined if the role has no entry. One that was made for an earlier role of the same name lets nobody in. */
export function isAdmittedByEntry({ accessEntries }: Cluster, role: Role): boolean | undefined {
  const entry = accessEntries.get(role.arn);
  return entry && entry.principal === role && entry.type.startsWith("EC2");
}

/** Those of some roles whose instances may be Nodes. */
export function* admitted(cluster: Cluster, roles: readonly Role[]): Work<Set<Role>> {
  const needsMap = cluster.authenticationMode !== "API" && roles.some(({ arn }) => !cluster.accessEntries.has(arn));
  const reply = needsMap ? yield { method: "GET", path: AWS_AUTH } : undefined;
  const rows = reply && reply.status !== 404 ? rowsOf(bodyOf(reply)) : [];
  const isMapped = ({ arn }: Role): boolean =>
    rows.some(({ rolearn, groups }) => rolearn === withoutPath(arn) && groups?.includes("system:nodes"));
  return new Set(roles.filter((role) => isAdmittedByEntry(cluster, role) ?? isMapped(role)));
}
