import type { DesiredCluster } from "../model/desired.ts";
import { body, clusterOf, requireMetadata } from "./body.ts";
import type { Context } from "./yaml/readers.ts";
import type { Tree } from "./yaml/tree.ts";

export const EKSCTL_API = "eksctl.io/v1alpha5";

/** An eksctl file is the body and nothing else. */
export function readEksctl(document: Tree, context: Context): DesiredCluster | undefined {
  requireMetadata(document, context, ["name", "region"]);
  const read = body(document, context);
  return read && clusterOf("eksctl", read, context);
}

export const writeEksctl = (body: object): object => ({ apiVersion: EKSCTL_API, kind: "ClusterConfig", ...body });
