import type { V1ConfigMap } from "@kubernetes/client-node";
import { type Document, isSeq, parseDocument } from "yaml";
import { z } from "zod";
import { digest } from "../../model/digest.ts";
import { DaytwoError } from "../../model/errors.ts";
import { unlessMissing } from "../../model/trouble.ts";
import type { Changer } from "../framework/task.ts";

// Everybody's way into the cluster may rest on aws-auth. So one row changes, and only if nobody else has written since.

type Context = Changer;

const CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps";
const AWS_AUTH = `${CONFIG_MAPS}/aws-auth`;
const NODE_GROUPS = ["system:bootstrappers", "system:nodes"];

const rowsSchema = z.array(z.looseObject({ groups: z.array(z.unknown()).nullish() }));
type Row = z.output<typeof rowsSchema>[number];

/** The authenticator knows a role only without its path. */
const mappedArn = (roleArn: string): string => roleArn.replace(/:role\/.*\//, ":role/");

/** The authenticator minds the case of neither the key nor the ARN. */
const isFor =
  (roleArn: string) =>
  (row: Row): boolean =>
    Object.entries(row).some(
      ([key, value]) =>
        key.toLowerCase() === "rolearn" && String(value).toLowerCase() === mappedArn(roleArn).toLowerCase(),
    );

/** A row has no place for a mark, so the ConfigMap has an annotation for each of daytwo's. Its value is the group. */
const markOf = (roleArn: string): string => `daytwo.io/role-${digest(mappedArn(roleArn)).slice(0, 20)}`;

function rolesIn(configMap: V1ConfigMap | undefined): { document: Document; rows: Row[] } {
  // In this schema every value is text, and so is written back as it was.
  const document: Document = parseDocument(configMap?.data?.mapRoles ?? "", { schema: "failsafe" });
  const rows = document.errors.length > 0 ? undefined : rowsSchema.safeParse(document.toJS() || []).data;
  if (!rows) {
    throw new DaytwoError(
      "mapRoles in the ConfigMap kube-system/aws-auth is not a YAML list of roles, so daytwo leaves it alone. Repair it, and apply again.",
    );
  }
  return { document, rows };
}

/** It fails as `busy` if the ConfigMap has changed since it was read. */
async function write(
  { kube, memo, remember }: Context,
  old: V1ConfigMap | undefined,
  document: Document,
  annotations: Record<string, string | null>,
): Promise<void> {
  const data = { mapRoles: document.toString({ lineWidth: 0, flowCollectionPadding: false }) };
  await remember(memo);
  if (old) {
    const metadata = { resourceVersion: old.metadata?.resourceVersion, annotations };
    await kube.send("PATCH", AWS_AUTH, { metadata, data });
  } else {
    const metadata = { name: "aws-auth", annotations };
    await kube.send("POST", CONFIG_MAPS, { apiVersion: "v1", kind: "ConfigMap", metadata, data });
  }
}

export async function addRow(context: Context, roleArn: string): Promise<void> {
  const old = await unlessMissing(context.kube.get<V1ConfigMap>(AWS_AUTH));
  const { document, rows } = rolesIn(old);
  const present = rows.findLast(isFor(roleArn));
  if (present?.groups?.includes("system:nodes")) return;
  if (present) {
    throw new DaytwoError(
      `aws-auth has a row for ${roleArn} already, which is not a node's. A role has only one, so use another role.`,
    );
  }
  const row = { rolearn: mappedArn(roleArn), username: "system:node:{{EC2PrivateDNSName}}", groups: NODE_GROUPS };
  if (rows.length > 0) document.add(document.createNode(row));
  else document.contents = document.createNode([row]);
  await write(context, old, document, { [markOf(roleArn)]: context.target });
}

/** Only a row that daytwo added for this group. */
export async function removeRow(context: Context, roleArn: string): Promise<void> {
  const old = await unlessMissing(context.kube.get<V1ConfigMap>(AWS_AUTH));
  if (old?.metadata?.annotations?.[markOf(roleArn)] !== context.target) return;
  const { document, rows } = rolesIn(old);
  const index = rows.findLastIndex(isFor(roleArn));
  if (index >= 0 && isSeq(document.contents)) document.contents.delete(index);
  await write(context, old, document, { [markOf(roleArn)]: null });
  context.report?.(`Took the row of ${roleArn} out of aws-auth.`);
}
