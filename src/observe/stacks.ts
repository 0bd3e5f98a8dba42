import type { TextMap } from "../model/desired.ts";
import { STACK_TAG } from "../model/ownership.ts";

/** The CloudFormation stack that made a resource. Not every type gets the stack's own tag, so eksctl's count too. */
export function stackOf(tags: TextMap): string | undefined {
  const cluster = tags["alpha.eksctl.io/cluster-name"];
  const group = tags["alpha.eksctl.io/nodegroup-name"];
  const byEksctl = cluster && `eksctl-${cluster}-${group ? `nodegroup-${group}` : "cluster"}`;
  return tags["aws:cloudformation:stack-name"] ?? tags[STACK_TAG] ?? byEksctl;
}
