import { ownSettingsOf } from "../../model/bottlerocket.ts";
import { familyOf } from "../../model/images.ts";
import { isSameRole, type LiveManagedGroup } from "../../model/live.ts";
import type { NodeRoleFate } from "../../model/node-change.ts";
import { isOwnedTag } from "../../model/ownership.ts";
import type { Change } from "../../model/plan.ts";
import type { Replacement } from "../../model/replacement.ts";
import { showTaint } from "../../model/selectors.ts";
import { some } from "../../model/words.ts";
import { mapDifference } from "../framework/map-difference.ts";
import { finding, type Outcome, type Situation } from "../framework/operation.ts";
import { repairChanges } from "../node-repair.ts";
import type { Successor } from "./successor.ts";

const USER_DATA_FIELDS = ["preBootstrapCommands", "overrideBootstrapCommand", "maxPodsPerNode", "bottlerocket"];

interface Consequences {
  readonly changes: Change[];
  readonly notes: string[];
  /** Left out unless something changes that bears on it. */
  readonly nodeRole?: NodeRoleFate;
}

/** All that differs between a group and its successor, asked for or not. */
export function* consequencesOf(
  { wanted, causes }: Replacement,
  old: LiveManagedGroup,
  successor: Successor,
  { catalog }: Situation,
): Generator<Outcome, Consequences> {
  const { group, hops, keepsUserData } = successor;
  const stated = USER_DATA_FIELDS.filter((field) => wanted.source.fields.has(field));
  const { attachments = [], hasScripts } = catalog.inheritances.get(old.name) ?? {};
  const hadSettings =
    !!ownSettingsOf(old.machine.bottlerocketSettings) && !wanted.amiFamily?.startsWith("Bottlerocket");
  const dropsUserData = !keepsUserData && (hasScripts || hadSettings) && stated.length === 0 && !wanted.launchTemplate;
  const losses = [...attachments, ...(dropsUserData ? ["what its user data sets up"] : [])];
  if (losses.length > 0) {
    yield finding({
      code: "replacement-loses-settings",
      severity: "risk",
      objects: [old.name],
      message: `Made anew, ${old.name} would lose ${losses.join(", and ")}.`,
      fix: "Write in the file what its nodes still need, or add a group beside it and move the pods yourself.",
    });
  }

  const reimaged = familyOf(group.amiType) !== familyOf(old.amiType);
  const compared = ["version", "releaseVersion", "amiType", "desiredCapacity", "minSize", "maxSize"] as const;
  const taintsOf = ({ taints }: LiveManagedGroup): string => taints.map(showTaint).sort().join(", ") || "none";
  const changes = [
    ...causes.filter(({ from }) => from !== "no launch template"),
    ...successor.changes,
    ...compared.map((field) => ({ field, from: old[field]?.toString(), to: group[field]?.toString() })),
    ...mapDifference("labels", group.labels, old.labels, () => false).changes,
    { field: "taints", from: taintsOf(old), to: taintsOf(group) },
    ...mapDifference("tags", group.tags, old.tags, (key) => /^(aws|eks):/.test(key)).changes,
    ...repairChanges(group.nodeRepairConfig, old.nodeRepairConfig),
    { field: "metadata hop limit", from: String(hops.from), to: String(hops.to) },
  ].filter(({ from, to }) => from !== to);

  const forcing = causes.map(({ field }) => field).join(", ") || `its being ${old.status}`;
  const unshared = Object.keys(old.scalingGroupTags ?? {}).filter(
    (key) => !Object.hasOwn(old.tags, key) && (!isOwnedTag(key) || key.includes("/node-template/")),
  );
  const unapplied = keepsUserData ? stated.filter((field) => field !== "bottlerocket") : [];
  const notes = [
    `Forced by ${forcing}${old.launchTemplate ? "" : ". It gains a launch template"}.`,
    group.version === old.version ? [] : `EKS creates a group only at the cluster's version, so this also upgrades it.`,
    reimaged && hops.from === hops.to ? `The metadata hop limit stays ${hops.to}.` : [],
    unapplied.length > 0 ? `It keeps its present user data, whatever ${unapplied.join(" and ")} now says.` : [],
    unshared.length > 0 ? `Its new Auto Scaling group will lack the tags ${some(unshared)}.` : [],
    successor.notes,
  ].flat();

  const cutOff = hops.to < 2 && hops.from >= 2;
  const same = isSameRole(group.roleArn, old.roleArn);
  return { changes, notes, nodeRole: same ? (cutOff ? "cut-off" : reimaged ? "kept" : undefined) : "another" };
}
