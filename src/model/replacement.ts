import { type Ami, customAmiOf } from "./ami.ts";
import { flatten } from "./configuration.ts";
import type { DesiredCluster, DesiredNodeGroup, FreeForm } from "./desired.ts";
import { typeFieldOf } from "./desired.ts";
import { CUSTOM_AMI, familyOf } from "./images.ts";
import { isSameRole, isWrecked, type LiveCluster, type LiveManagedGroup, managedGroupsOf } from "./live.ts";
import { BRIDGE_TAG } from "./ownership.ts";
import type { Change, PlanOptions } from "./plan.ts";
import { securityGroupsAfter } from "./security-groups.ts";

// What EKS cannot change in place is changed by making the group anew, while a bridge group holds its pods.

/** A replacement that is yet to begin, or that an earlier apply left half done. */
export interface Replacement {
  /** The file's entry, with what EKS fixes at creation filled in. */
  readonly wanted: DesiredNodeGroup;
  /** The differences that force it, by the file's fields. */
  readonly causes: readonly Change[];
  /** The group of that name, if it has to go. */
  readonly old?: LiveManagedGroup;
  readonly bridge?: LiveManagedGroup;
  /** The group that speaks for whatever the file leaves out. */
  readonly source: LiveManagedGroup;
  /** Whether the group is as it should be, and only the bridge is left to remove. */
  readonly done: boolean;
}

/** What has to be read from AWS for one replacement. */
export interface Inheritance {
  /** The data of the source's launch template, as EC2 gives it. */
  readonly template?: FreeForm;
  /** The custom images that the old and the new group run, by id. */
  readonly amis: ReadonlyMap<string, Ami>;
  /** Whether the user data in that runs scripts, or sets up more of the node than its joining the cluster. */
  readonly hasScripts: boolean;
  /** What is attached to the old group and cannot be given to a new one, in words. */
  readonly attachments: readonly string[];
}

/** A bridge's own minimum is its size, so that no autoscaler takes its nodes while they are still empty. */
export const BRIDGE_MIN_SIZE_TAG = "daytwo.io/bridge-min-size";

const listed = (items: readonly string[]): string => [...new Set(items)].sort().join(", ");

/**
 * The family that a custom AMI's user data is for, if the file moves the group to an image of another. A roll keeps the
 * user data, so its nodes would not join. Only for these families can daytwo write new user data.
 */
export function familyLeftBehind(wanted: DesiredNodeGroup, { machine }: LiveManagedGroup): string | undefined {
  const family = wanted.amiFamily?.replace(/Fips$/, "") ?? "";
  const moves = machine.ami && (customAmiOf(wanted) ?? machine.ami) !== machine.ami && !wanted.launchTemplate;
  const isAnother = ["AmazonLinux2023", "Bottlerocket"].includes(family) && family !== machine.userDataFamily;
  return moves && isAnother ? machine.userDataFamily : undefined;
}

function causesOf(wanted: DesiredNodeGroup, present: LiveManagedGroup, live: LiveCluster): Change[] {
  const { amiType, launchTemplate, roleArn, instanceTypes } = present;
  const role = wanted.iam?.instanceRoleARN;
  const [custom, ami] = [amiType === CUSTOM_AMI, customAmiOf(wanted)];
  // eksctl finds Ubuntu's images itself, and EKS sees those as custom.
  const stock = wanted.ami === "auto" && !wanted.amiFamily?.startsWith("Ubuntu");

  const groups = !launchTemplate && securityGroupsAfter(wanted.securityGroups?.attachIDs, present, live);
  const { settings = {}, enableAdminContainer } = wanted.bottlerocket ?? {};
  const configured = !launchTemplate && (enableAdminContainer || flatten(settings).size > 0);
  const differences: Partial<Change>[] = [
    { field: "spot", from: String(present.spot), to: wanted.spot?.toString() },
    {
      field: typeFieldOf(wanted),
      from: listed(instanceTypes),
      to: wanted.instanceTypes && listed(wanted.instanceTypes),
    },
    { field: "amiFamily", from: familyOf(amiType) ?? familyLeftBehind(wanted, present), to: wanted.amiFamily },
    custom ? {} : { field: "ami", from: "EKS's own image", to: ami },
    custom && stock ? { field: "ami", from: present.machine.ami ?? "a custom one", to: "EKS's own image" } : {},
    role && !isSameRole(role, roleArn) ? { field: "iam.instanceRoleARN", from: roleArn, to: role } : {},
    { field: "launchTemplate.id", from: launchTemplate?.id ?? "none", to: wanted.launchTemplate?.id },
    groups ? { field: "securityGroups.attachIDs", from: "no launch template", to: listed(groups) } : {},
    configured ? { field: "bottlerocket", from: "no launch template", to: "settings of its own" } : {},
  ];
  return differences.flatMap(({ field, from, to }) => (field && from && to && from !== to ? { field, from, to } : []));
}

/** The file's entry, and for what it leaves out of the fields that EKS fixes, a group's. */
function completed(wanted: DesiredNodeGroup, like: LiveManagedGroup): DesiredNodeGroup {
  const { launchTemplate: own } = wanted;
  const custom = like.amiType === CUSTOM_AMI && !own ? like.machine.ami : undefined;
  return {
    ...wanted,
    // With no version, EC2 would give the template's default one.
    launchTemplate: own && !own.version && own.id === like.launchTemplate?.id ? like.launchTemplate : own,
    spot: wanted.spot ?? like.spot,
    instanceTypes: wanted.instanceTypes ?? (like.instanceTypes.length > 0 ? like.instanceTypes : undefined),
    amiFamily: wanted.amiFamily ?? familyOf(like.amiType) ?? (like.machine.bottlerocketSettings && "Bottlerocket"),
    ami: wanted.ami ?? custom,
    iam: { ...wanted.iam, instanceRoleARN: wanted.iam?.instanceRoleARN ?? like.roleArn },
  };
}

/** In the order of their names. With `--prune`, the bridge of a group that the file leaves out is left as it is. */
export function replacementsOf(desired: DesiredCluster, live: LiveCluster, options: PlanOptions): Replacement[] {
  const groups = desired.only ? [] : managedGroupsOf(live);
  const names = new Set(groups.map(({ name, tags }) => tags[BRIDGE_TAG] ?? name));
  return [...names].sort().flatMap((name): Replacement[] => {
    const entry = desired.nodeGroups.find((group) => group.name === name);
    const present = groups.find((group) => group.name === name);
    const bridge = groups.find(({ tags }) => tags[BRIDGE_TAG] === name);
    if (entry ? entry.kind !== "managed" : options.prune) return [];
    const place = { ...desired.source.place, path: `managedNodeGroups[${name}]` };
    const asked = entry ?? { source: { place, fields: new Map() }, name, kind: "managed", unmanaged: [] };

    const [sound, soundBridge] = [present, bridge].map((group) => (group && !isWrecked(group) ? group : undefined));
    const succeeded = sound && bridge && (sound.createdAt ?? "") > (bridge.createdAt ?? "");
    const source = (succeeded ? sound : soundBridge) ?? sound ?? bridge;
    if (!source) return [];
    const wanted = completed(asked, source);
    const causes = present ? causesOf(bridge ? wanted : asked, present, live) : [];
    if (!bridge && causes.length === 0) return [];
    const old = causes.length > 0 || !sound ? present : undefined;
    return [{ wanted, causes, old, bridge, source, done: !old && !!sound && sound.status !== "CREATING" }];
  });
}
