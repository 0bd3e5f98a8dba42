import { GENERATED_SETTINGS, isUnder } from "../model/bottlerocket.ts";
import { flatten } from "../model/configuration.ts";
import type { DesiredNodeGroup } from "../model/desired.ts";
import { typeFieldOf } from "../model/desired.ts";
import { canonical } from "../model/digest.ts";
import { familyOf } from "../model/images.ts";
import { isWrecked, type LiveManagedGroup, type LiveNodeGroup, type LiveSelfManagedGroup } from "../model/live.ts";
import { isUnfinished } from "../model/new-groups.ts";
import { BRIDGE_TAG, isOwnedLabel } from "../model/ownership.ts";
import { type Place, placeOf } from "../model/place.ts";
import { whyNotPruned } from "../model/pruning.ts";
import { note, type Outcome, refuse, type Situation, unmanaged } from "../operations/framework/operation.ts";
import { subnetCalled } from "../operations/new-group/placement.ts";
import { bottlerocketSettings } from "../operations/new-group/user-data.ts";

import { compare, compareMaps, FIXED, NEVER, NOT_MANAGED } from "./comparison.ts";

/** They go into user data, a role or instance tags, from where they cannot be read back as they were written. */
const CREATION_ONLY = `iam.attachPolicyARNs iam.attachPolicy iam.withAddonPolicies iam.instanceRoleName
  iam.instanceProfileARN iam.instanceRolePermissionsBoundary volumeKmsKeyID disablePodIMDS instanceName instancePrefix
  maxPodsPerNode preBootstrapCommands overrideBootstrapCommand`.split(/\s+/);

const MACHINE_FIELDS = [
  "volumeSize",
  "volumeType",
  "volumeIOPS",
  "volumeThroughput",
  "volumeEncrypted",
  "disableIMDSv1",
  "ebsOptimized",
  "enableDetailedMonitoring",
] as const;

/** Everything about node groups that no operation covers. */
export function* restOfGroups(situation: Situation): Generator<Outcome> {
  const { desired, live, options } = situation;
  for (const wanted of desired.nodeGroups) {
    const present = live.nodeGroups.find(({ name }) => name === wanted.name);
    const { place } = wanted.source;
    if (!present) continue;
    if (present.kind !== wanted.kind) {
      yield refuse(
        place,
        `The cluster's group of this name is ${present.kind}. List it as such, or choose another name.`,
      );
    } else if (!isUnfinished(present)) {
      yield* eitherKind(wanted, present, situation);
      yield* present.kind === "managed" ? managed(wanted, present, situation) : selfManaged(wanted, present);
    }
  }

  for (const group of live.nodeGroups.filter(({ name }) => !desired.nodeGroups.some((each) => each.name === name))) {
    const [absent, why] = [`The node group ${group.name} is not in the file.`, whyNotPruned(group, live)];
    const held = group.tags[BRIDGE_TAG];
    if (situation.replaced.has(group.name)) continue;
    if (held)
      yield note(
        `${absent} Even --prune leaves it alone, since it holds the pods of ${held}. List ${held}, or apply without --prune, to finish replacing that.`,
      );
    else if (why) yield note(`${absent} Even --prune leaves it alone, since ${why}.`);
    else if (!options.prune) yield note(`${absent} It is deleted only with --prune.`);
  }
}

function* eitherKind(wanted: DesiredNodeGroup, present: LiveNodeGroup, situation: Situation): Generator<Outcome> {
  const at = (field: string): Place => placeOf(wanted, field);
  const { machine } = present;
  for (const place of wanted.unmanaged) yield unmanaged(place, NOT_MANAGED);
  for (const field of CREATION_ONLY.filter((field) => wanted.source.fields.has(field))) {
    yield unmanaged(at(field), "This is not compared; it matters only when the group is created.");
  }

  for (const field of MACHINE_FIELDS) {
    // Zero stands for "the default" in files that Rafay exports.
    yield* compare(at(field), wanted[field] === 0 ? undefined : wanted[field], machine[field], NEVER);
  }
  yield* placement(wanted, present, situation);
  const types = present.instanceTypes.length > 0 ? present.instanceTypes : undefined;
  // A managed group with other types is replaced.
  if (present.kind === "self-managed" || !types)
    yield* compare(at(typeFieldOf(wanted)), wanted.instanceTypes, types, FIXED);
  if (present.kind === "managed") return;

  const listed = wanted.securityGroups?.attachIDs;
  if (listed) {
    const implicit = [
      situation.live.securityGroupId,
      ...machine.securityGroupIds.filter((id) => !machine.attachIDs.includes(id)),
    ];
    // A self-managed group's other security groups may come from `vpc`.
    const attached = machine.attachIDs.filter((id) => listed.includes(id));
    yield* compare(
      at("securityGroups.attachIDs"),
      listed.filter((id) => !implicit.includes(id)),
      attached,
      FIXED,
    );
  }
  yield* bottlerocket(wanted, present);
}

function* placement(wanted: DesiredNodeGroup, present: LiveNodeGroup, situation: Situation): Generator<Outcome> {
  const at = (field: string): Place => placeOf(wanted, field);
  if (wanted.subnets?.length) {
    const ids = wanted.subnets.map((word) => subnetCalled(word, wanted, situation)?.id ?? word);
    return yield* compare(at("subnets"), ids, present.subnets, NEVER);
  }
  const subnets = situation.live.vpcSubnets.filter(({ id }) => present.subnets.includes(id));
  if (wanted.availabilityZones?.length) {
    yield* compare(
      at("availabilityZones"),
      wanted.availabilityZones,
      subnets.map(({ zone }) => zone),
      NEVER,
    );
  }
  // Where the file's `vpc.subnets` calls a subnet private, that is what its tool went by.
  const isPublic = subnets.map(
    ({ id, ...subnet }) => situation.desired.subnets?.find((entry) => entry.id === id)?.public ?? subnet.public,
  );
  const isPrivate = new Set(isPublic).size === 1 ? !isPublic[0] : undefined;
  yield* compare(at("privateNetworking"), wanted.privateNetworking, isPrivate, NEVER);
}

function* bottlerocket(wanted: DesiredNodeGroup, { machine }: LiveNodeGroup): Generator<Outcome> {
  if (!wanted.bottlerocket) return;
  const [want, have] = [flatten(bottlerocketSettings(wanted)), flatten(machine.bottlerocketSettings ?? {})];
  const generated = [...GENERATED_SETTINGS, "kubernetes.max-pods", "host-containers.admin"];
  const leftOver = wanted.bottlerocket.settings
    ? [...have.keys()].filter((path) => !want.has(path) && !isUnder(path, generated))
    : [];
  // The admin container is off unless it is turned on.
  const present = (path: string): unknown =>
    have.get(path) ?? (path === "host-containers.admin.enabled" ? false : undefined);
  const differing = [...want].flatMap(([path, value]) => (canonical(value) === canonical(present(path)) ? [] : [path]));
  const paths = [...differing, ...leftOver].filter(
    (path) => !(path === "kubernetes.max-pods" && wanted.maxPodsPerNode),
  );
  if (paths.length > 0) {
    yield refuse(placeOf(wanted, "bottlerocket"), `The group differs in ${paths.join(", ")}. ${FIXED}`);
  }
}

function* managed(wanted: DesiredNodeGroup, present: LiveManagedGroup, { replaced }: Situation): Generator<Outcome> {
  const { name, status, healthIssues, amiType } = present;
  const state = [`The node group ${name} is ${status}.`, ...healthIssues].join(" ");
  if (isWrecked(present) && !replaced.has(name)) {
    yield refuse(
      wanted.source.place,
      `${state} daytwo did not make it. Once it is gone (\`aws eks delete-nodegroup\`), an apply creates it anew.`,
    );
  } else if (status !== "ACTIVE") yield note(state);
  if (!familyOf(amiType)) yield* compare(placeOf(wanted, "amiFamily"), wanted.amiFamily, undefined, NEVER);
}

function* selfManaged(wanted: DesiredNodeGroup, present: LiveSelfManagedGroup): Generator<Outcome> {
  const at = (field: string): Place => placeOf(wanted, field);
  yield* compare(at("amiFamily"), wanted.amiFamily, present.amiFamily, FIXED);
  if (wanted.propagateASGTags) {
    const instead = "To add Cluster Autoscaler's node-template tags later, list them in tags.";
    yield unmanaged(at("propagateASGTags"), `This matters only when the group is created. ${instead}`);
  }
  yield* compareMaps(at("labels"), wanted.labels, present.labels, isOwnedLabel);
  const taints = wanted.taints?.map(({ key, value, effect }) => `${key}=${value}:${effect}`);
  yield* compare(at("taints"), taints, present.taints, FIXED);
  if (wanted.iam?.instanceRoleARN) yield unmanaged(at("iam.instanceRoleARN"), NOT_MANAGED);
}
