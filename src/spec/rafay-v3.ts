import { recordIn } from "../model/blueprint/record.ts";
import type { DesiredCluster } from "../model/desired.ts";
import type { LiveCluster } from "../model/live.ts";
import { type Body, body, clusterOf, requireMetadata } from "./body.ts";
import type { Envelope } from "./envelope.ts";
import { writePlacement } from "./placement.ts";
import { commonSpecShape, envelopeShape, renamed } from "./rafay-envelope.ts";
import { type Context, entity, object, type Reader, refine } from "./yaml/readers.ts";
import type { Tree } from "./yaml/tree.ts";
import { text, unmanagedKeys } from "./yaml/values.ts";

export const RAFAY_V3_API = "infra.k8smgmt.io/v3";

const config: Reader<Body> = (node, context) => {
  requireMetadata(node, context, ["region"]);
  return body(node, context);
};

const specShape = {
  ...commonSpecShape,
  blueprintConfig: object({ name: text, version: text }),
  cloudCredentials: text,
  config,
  ...unmanagedKeys("blueprint drift proxy proxyConfig"),
};

/** A `Cluster` document, with or without a body at `spec.config`. */
export const v3Envelope: Reader<Envelope & { readonly config?: Body }> = refine(
  entity(object({ ...envelopeShape, spec: object(specShape) }, ["metadata"])),
  ({ metadata, spec, source, unmanaged }) => ({
    source: renamed(source, {
      blueprint: "spec.blueprintConfig.name",
      blueprintVersion: "spec.blueprintConfig.version",
      credentials: "spec.cloudCredentials",
    }),
    unmanaged,
    name: metadata.name,
    ...metadata.annotations,
    crossAccountRoleARN: spec?.crossAccountRoleARN,
    labels: metadata.labels,
    blueprint: spec?.blueprintConfig?.name,
    blueprintVersion: spec?.blueprintConfig?.version,
    placement: spec?.systemComponentsPlacement,
    credentials: spec?.cloudCredentials,
    config: spec?.config,
  }),
);

export function readRafayV3(document: Tree, context: Context): DesiredCluster | undefined {
  const envelope = v3Envelope(document, context);
  return envelope?.config && clusterOf("rafay-v3", envelope.config, context, envelope);
}

export function writeRafayV3({ identity: { name }, recorded, tags }: LiveCluster, body: object): object {
  const { labels = {}, blueprint, blueprintVersion, credentials } = recorded ?? {};
  return {
    apiVersion: RAFAY_V3_API,
    kind: "Cluster",
    metadata: { name, labels: Object.keys(labels).length > 0 ? labels : undefined },
    spec: {
      type: "aws-eks",
      blueprintConfig: blueprint && { name: blueprint, version: blueprintVersion },
      systemComponentsPlacement: writePlacement(recordIn(tags).placement),
      cloudCredentials: credentials,
      config: body,
    },
  };
}
