import { toTagList } from "../../aws/shapes.ts";
import type { TextMap } from "../../model/desired.ts";
import { digest } from "../../model/digest.ts";
import type { ClusterIdentity } from "../../model/live.ts";
import { MADE_BY_DAYTWO, MADE_FOR_TAG, madeFor } from "../../model/ownership.ts";

interface Owner {
  readonly cluster: ClusterIdentity;
  /** The node group's name. */
  readonly target: string;
}

/**
 * A name of at most 64 characters that follows from the group and from what the resource holds. So a second attempt,
 * from any machine, finds what the first one made, and an attempt with other settings does not.
 */
export function resourceName({ cluster, target }: Owner, content: unknown): string {
  const readable = `daytwo-${cluster.name}-${target}`.slice(0, 53);
  return `${readable}-${digest([cluster.arn, target, content]).slice(0, 10)}`;
}

export const ownershipTags = ({ cluster, target }: Owner): TextMap => ({
  ...MADE_BY_DAYTWO,
  [MADE_FOR_TAG]: madeFor(cluster, target),
});

export const resourceTags = (owner: Owner): { Key: string; Value: string }[] => toTagList(ownershipTags(owner));
