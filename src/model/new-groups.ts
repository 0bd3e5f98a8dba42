import type { DesiredCluster, DesiredNodeGroup } from "./desired.ts";
import type { LiveCluster, LiveNodeGroup } from "./live.ts";
import { UNFINISHED_TAG } from "./ownership.ts";

/** Whether daytwo began to create the group, and has not seen its nodes Ready. Only its creation is planned for it. */
export const isUnfinished = ({ kind, tags }: LiveNodeGroup): boolean =>
  kind === "self-managed" && UNFINISHED_TAG in tags;

/** The file's groups that the cluster lacks, or has only unfinished. */
export const groupsToCreate = (desired: DesiredCluster, live: LiveCluster): DesiredNodeGroup[] =>
  desired.nodeGroups.filter(({ name, kind }) =>
    live.nodeGroups.every((present) => present.name !== name || (present.kind === kind && isUnfinished(present))),
  );
