import type { DesiredCluster } from "../model/desired.ts";
import { body, clusterOf, requireMetadata } from "./body.ts";
import type { Envelope } from "./envelope.ts";
import { commonSpecShape, envelopeShape, renamed } from "./rafay-envelope.ts";
import { type Context, entity, object, type Reader, refine } from "./yaml/readers.ts";
import type { Tree } from "./yaml/tree.ts";
import { text, unmanagedKeys } from "./yaml/values.ts";

export const RAFAY_V1_API = "rafay.io/v1alpha5";

const specShape = {
  ...commonSpecShape,
  blueprint: text,
  blueprintversion: text,
  cloudprovider: text,
  ...unmanagedKeys("clusterConfig cniparams cniprovider proxyconfig"),
};

export const v1Envelope: Reader<Envelope> = refine(
  entity(object({ ...envelopeShape, spec: object(specShape) }, ["metadata"])),
  ({ metadata, spec, source, unmanaged }) => ({
    source: renamed(source, {
      blueprint: "spec.blueprint",
      blueprintVersion: "spec.blueprintversion",
      credentials: "spec.cloudprovider",
    }),
    unmanaged,
    name: metadata.name,
    ...metadata.annotations,
    crossAccountRoleARN: spec?.crossAccountRoleARN,
    labels: metadata.labels,
    blueprint: spec?.blueprint,
    blueprintVersion: spec?.blueprintversion,
    placement: spec?.systemComponentsPlacement,
    credentials: spec?.cloudprovider,
  }),
);

/** Rafay's v1 and v2: a `ClusterConfig` document, alone or with a `Cluster` document beside it. */
export function readRafayV1(config: Tree, cluster: Tree | undefined, context: Context): DesiredCluster | undefined {
  requireMetadata(config, context, cluster ? ["region"] : ["name", "region"]);
  const around = cluster && v1Envelope(cluster, { ...context, at: cluster });
  const read = body(config, context);
  return read && clusterOf("rafay-v1", read, context, around);
}
