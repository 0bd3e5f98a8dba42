import type { Source } from "../model/place.ts";
import { annotations } from "./body-schema.ts";
import { placement } from "./placement.ts";
import { clusterName, roleArn, textMap } from "./vocabulary.ts";
import { object } from "./yaml/readers.ts";
import { anything, each, ignored, unmanagedKeys } from "./yaml/values.ts";

// What the `Cluster` documents of Rafay's two formats share.

/** What Rafay's controller adds to the `metadata` of any document. */
export const bookkeeping: Record<never, never> = each(
  "createdAt createdBy description displayName id modifiedAt modifiedBy projectID",
  ignored,
);

export const envelopeShape = {
  apiVersion: ignored,
  kind: ignored,
  status: ignored,
  metadata: object({ name: clusterName, labels: textMap, annotations, project: anything, ...bookkeeping }, ["name"]),
};

export const commonSpecShape = {
  type: ignored,
  systemComponentsPlacement: placement,
  crossAccountRoleARN: roleArn,
  ...unmanagedKeys("location sharing"),
};

/** Gives the envelope's fields the model's names, which are the same for both formats. */
export function renamed({ place, fields }: Source, names: Readonly<Record<string, string>>): Source {
  const entries = Object.entries({
    name: "metadata.name",
    labels: "metadata.labels",
    crossAccountRoleARN: "spec.crossAccountRoleARN",
    placement: "spec.systemComponentsPlacement",
    ...names,
  });
  return { place, fields: new Map(entries.map(([name, field]) => [name, fields.get(field) ?? place])) };
}
