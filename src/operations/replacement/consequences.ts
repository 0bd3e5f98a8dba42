import { ownSettingsOf } from "../../model/bottlerocket.ts";
import { CUSTOM_AMI, familyOf } from "../../model/images.ts";
import { isSameRole, type LiveManagedGroup } from "../../model/live.ts";
import type { NodeRoleFate } from "../../model/node-change.ts";
import { isOwnedTag } from "../../model/ownership.ts";
import type { Change } from "../../model/plan.ts";
import type { Replacement } from "../../model/replacement.ts";
import { isSameSlot, showTaint } from "../../model/selectors.ts";
import { some } from "../../model/words.ts";
import { mapDifference } from "../framework/map-difference.ts";
import { finding, type Outcome, type Situation } from "../framework/operation.ts";
import { repairChanges } from "../node-repair.ts";
import { lingering, showPace } from "../nodegroup-config.ts";
import type { Successor } from "./successor.ts";

const USER_DATA_FIELDS = ["preBootstrapCommands", "overrideBootstrapCommand", "maxPodsPerNode", "bottlerocket"];
const SIZES = ["desiredCapacity", "minSize", "maxSize"] as const;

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
  situation: Situation,
): Generator<Outcome, Consequences> {
  const { catalog } = situation;
  const { group, hops, keepsUserData } = successor;
  const stated = USER_DATA_FIELDS.filter((field) => wanted.source.fields.has(field));
  const { attachments = [], hasScripts } = catalog.inheritances.get(old.name) ?? {};
  const hadSettings =
    !!ownSettingsOf(old.machine.bottlerocketSettings) && !wanted.amiFamily?.startsWith("Bottlerocket");
  const restated = stated.some((field) => field !== "maxPodsPerNode");
  const dropsUserData = !keepsUserData && (hasScripts || hadSettings) && !restated && !wanted.launchTemplate;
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

  yield* architectureFindings(old, group, situation);

  const reimaged =
    familyOf(group.amiType) !== familyOf(old.amiType) || causes.some(({ field }) => field === "amiFamily");
  // For a custom AMI, EKS shows a version and a release that say nothing of the nodes.
  const stock = group.amiType !== CUSTOM_AMI;
  const compared = [...(stock ? (["version", "releaseVersion"] as const) : []), "amiType", ...SIZES] as const;
  const labels = mapDifference("labels", group.labels, old.labels, () => false);
  const untainted = old.taints.filter((taint) => !group.taints.some((other) => isSameSlot(taint, other)));
  const taintsOf = ({ taints }: LiveManagedGroup): string => taints.map(showTaint).sort().join(", ") || "none";
  const asked = [...causes.filter(({ from }) => from !== "no launch template"), ...successor.changes];
  // Another launch template, or another family, can bring these without a word of it in the above.
  const implied = [
    { field: "ami", from: old.machine.ami, to: group.machine.ami },
    {
      field: "instanceType",
      from: old.instanceTypes.toSorted().join(", "),
      to: group.instanceTypes.toSorted().join(", "),
    },
  ].filter(({ field }) => !asked.some((each) => each.field.replace(/s$/, "") === field));
  const changes = [
    ...asked,
    ...implied,
    ...compared.map((field) => ({ field, from: old[field]?.toString(), to: group[field]?.toString() })),
    ...labels.changes,
    { field: "taints", from: taintsOf(old), to: taintsOf(group) },
    ...mapDifference("tags", group.tags, old.tags, (key) => /^(aws|eks):/.test(key)).changes,
    { field: "maxUnavailable", from: showPace(old.updateConfig), to: showPace(group.updateConfig) },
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
    !stock || group.version === old.version
      ? []
      : `EKS creates a group only at the cluster's version, so this also upgrades it.`,
    reimaged && hops.from === hops.to ? `The metadata hop limit stays ${hops.to}.` : [],
    unapplied.length > 0 ? `It keeps its present user data, whatever ${unapplied.join(" and ")} now says.` : [],
    unshared.length > 0 ? `Its new Auto Scaling group will lack the tags ${some(unshared)}.` : [],
    lingering(group.kubelet, labels.remove, untainted),
    successor.notes,
  ].flat();

  const cutOff = hops.to < 2 && hops.from >= 2;
  const same = isSameRole(group.roleArn, old.roleArn);
  return { changes, notes, nodeRole: same ? (cutOff ? "cut-off" : reimaged ? "kept" : undefined) : "another" };
}

/** The scheduler does not look into images, so a pod that has none for its node is placed there, and crashes. */
function* architectureFindings(
  old: LiveManagedGroup,
  group: LiveManagedGroup,
  { catalog }: Situation,
): Generator<Outcome> {
  const image = catalog.inheritances.get(old.name)?.amis.get(old.machine.ami ?? "");
  const wasArm = old.amiType === CUSTOM_AMI ? image && image.architecture === "arm64" : old.amiType.includes("ARM_64");
  const isArm = group.instanceTypes.some((type) => catalog.hardware.get(type)?.arm);
  if (wasArm === undefined || wasArm === isArm) return;
  const [from, to] = isArm ? ["amd64", "arm64"] : ["arm64", "amd64"];
  yield finding({
    code: "new-architecture-not-checked",
    severity: "unknown",
    objects: [old.name],
    message: `The nodes of ${old.name} go from ${from} to ${to}, and a pod whose image is not built for ${to} will not start.`,
    fix: `Check that the images of its pods and DaemonSets are built for ${to}.`,
  });
}
