import type { DesiredCluster } from "../model/desired.ts";
import type { Recorded } from "../model/live.ts";
import { type Body, body, clusterOf, requireMetadata } from "./body.ts";
import { commonSpecShape, envelopeShape, renamed } from "./rafay-envelope.ts";
import { type Context, entity, object, type Reader } from "./yaml/readers.ts";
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
const cluster = entity(object({ ...envelopeShape, spec: object(specShape, ["config"]) }, ["metadata", "spec"]));

/** One `Cluster` document, with the body at `spec.config`. */
export function readRafayV3(document: Tree, context: Context): DesiredCluster | undefined {
  const read = cluster(document, context);
  if (!read) return undefined;
  const { metadata, spec } = read;
  return clusterOf("rafay-v3", spec.config, context, {
    source: renamed(read.source, {
      blueprint: "spec.blueprintConfig.name",
      blueprintVersion: "spec.blueprintConfig.version",
      credentials: "spec.cloudCredentials",
    }),
    unmanaged: read.unmanaged,
    name: metadata.name,
    account: metadata.annotations?.account,
    labels: metadata.labels,
    blueprint: spec.blueprintConfig?.name,
    blueprintVersion: spec.blueprintConfig?.version,
    credentials: spec.cloudCredentials,
  });
}

export function writeRafayV3(name: string, recorded: Recorded | undefined, body: object): object {
  const { labels = {}, blueprint, blueprintVersion, credentials } = recorded ?? {};
  return {
    apiVersion: RAFAY_V3_API,
    kind: "Cluster",
    metadata: { name, labels: Object.keys(labels).length > 0 ? labels : undefined },
    spec: {
      type: "aws-eks",
      blueprintConfig: blueprint && { name: blueprint, version: blueprintVersion },
      cloudCredentials: credentials,
      config: body,
    },
  };
}
