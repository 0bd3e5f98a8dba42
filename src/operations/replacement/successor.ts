import { customAmiOf } from "../../model/ami.ts";
import type { DesiredNodeGroup, TextMap } from "../../model/desired.ts";
import { familyOf, minorOfRelease } from "../../model/images.ts";
import { isWrecked, type LiveManagedGroup, type Size } from "../../model/live.ts";
import { BRIDGE_TAG, isOwnedLabel, STACK_TAG } from "../../model/ownership.ts";
import { placeOf } from "../../model/place.ts";
import { BRIDGE_MIN_SIZE_TAG, type Replacement } from "../../model/replacement.ts";
import { isFloating, minorOf, pinned } from "../../model/versions.ts";
import { sizeOf } from "../draining/departures.ts";
import { mapDifference } from "../framework/map-difference.ts";
import { type Outcome, refuse, type Situation } from "../framework/operation.ts";
import { isOwnedOrInherited, labelRefusals, tagRefusals, taintRefusals } from "../group-rules.ts";
import { imageOfNew, type NewImage } from "../new-group/image.ts";
import { roleOfNew } from "../new-group/role.ts";
import { repairAfter, repairOf } from "../node-repair.ts";
import { type InheritedTemplate, inheritedTemplate } from "./inherited-template.ts";

/** The group as it is made anew: what the file says, and otherwise what it was. */
export interface Successor extends InheritedTemplate {
  readonly group: LiveManagedGroup;
  readonly stage: string;
}

/** Undefined after a refusal. */
export function* successorOf(
  replacement: Replacement,
  situation: Situation,
): Generator<Outcome, Successor | undefined> {
  const { wanted, source } = replacement;
  const stage = yield* stageOf(replacement, situation);
  if (!stage) return undefined;
  const size = yield* sizeOfSuccessor(replacement, situation);
  const image = yield* imageOf(replacement, stage, situation);
  const inherited = image && (yield* inheritedTemplate(replacement, image, situation));

  const roleArn = wanted.iam?.instanceRoleARN ?? source.roleArn;
  if (roleArn !== source.roleArn) yield* roleOfNew({ ...wanted, iam: { instanceRoleARN: roleArn } }, situation);
  const labels = mapDifference("labels", wanted.labels, source.labels, isOwnedLabel);
  const tags = mapDifference("tags", wanted.tags, source.tags, isOwnedOrInherited(situation));
  const isPassing = (key: string): boolean =>
    /^(aws|eks):/.test(key) || [BRIDGE_TAG, BRIDGE_MIN_SIZE_TAG].includes(key);
  const lasting = { ...applied(source.tags, tags, isPassing), ...stackTagOf(source, situation) };
  yield* labelRefusals(wanted, labels.set);
  yield* taintRefusals(wanted, wanted.taints ?? []);
  yield* tagRefusals(wanted, tags.set, [...Object.keys(lasting), BRIDGE_TAG, BRIDGE_MIN_SIZE_TAG]);
  const repair = yield* repairOf(wanted);
  if (!image || !inherited) return undefined;

  const group: LiveManagedGroup = {
    ...source,
    ...size,
    name: wanted.name,
    createdAt: undefined,
    status: "ACTIVE",
    healthIssues: [],
    instances: [],
    stack: undefined,
    launchTemplate: undefined,
    version: stage,
    releaseVersion: image.release,
    amiType: image.amiType,
    instanceTypes: image.instanceTypes,
    spot: !!wanted.spot,
    roleArn,
    labels: applied(source.labels, labels, () => false),
    tags: lasting,
    taints: wanted.taints ?? source.taints,
    updateConfig: Object.keys(wanted.updateConfig ?? {}).length > 0 ? { ...wanted.updateConfig } : source.updateConfig,
    nodeRepairConfig: repairAfter(repair ?? {}, source.nodeRepairConfig),
    kubelet: inherited.keepsUserData
      ? source.kubelet
      : {
          labels: {},
          taints: [],
          maxPods: wanted.maxPodsPerNode ?? source.kubelet.maxPods,
          opaque: !!wanted.launchTemplate,
        },
    machine: { ...source.machine, ami: image.id ?? situation.catalog.templates.get(wanted.name)?.ami },
  };
  return { ...inherited, group, stage };
}

/** Only CloudFormation can set its own tag. Without one, the stack's security groups would pass for the file's. */
function stackTagOf({ stack, machine }: LiveManagedGroup, { live }: Situation): TextMap {
  const ofStack = machine.securityGroupIds.some((id) => id !== live.securityGroupId && !machine.attachIDs.includes(id));
  return stack && ofStack ? { [STACK_TAG]: stack } : {};
}

function applied(
  present: TextMap,
  { set, remove }: { set: TextMap; remove: readonly string[] },
  isDropped: (key: string) => boolean,
): TextMap {
  const kept = Object.entries(present).filter(([key]) => !remove.includes(key) && !isDropped(key));
  return { ...Object.fromEntries(kept), ...set };
}

/** EKS creates a group only at the control plane's version. So it takes the place of the group's first roll, if any. */
function* stageOf({ wanted, source, old }: Replacement, situation: Situation): Generator<Outcome, string | undefined> {
  const { live, catalog, path, finalVersion, options } = situation;
  const ami = customAmiOf(wanted) ?? catalog.templates.get(wanted.name)?.ami;
  const pin = pinned(wanted.version) ?? minorOfRelease(pinned(wanted.releaseVersion), source.amiType);
  const lagging = path.slice(0, -1).find((stage) => minorOf(stage) > minorOf((old ?? source).version));
  // As in a roll, a new custom AMI waits for the control plane, since it may be for the new version.
  const follows =
    (ami && ami !== (old ?? source).machine.ami) ||
    options.upgradeNodeGroups ||
    (options.upgradeLatest && isFloating(wanted.version));
  const stage = lagging ?? (pin && path.includes(pin) ? pin : follows ? finalVersion : live.version);
  const place = placeOf(wanted, pinned(wanted.version) ? "version" : "releaseVersion");
  // The nodes of a custom AMI are at that image's version, whatever EKS shows.
  if (pin && !ami && minorOf(pin) < minorOf(stage)) {
    const why = `EKS creates a group only at the cluster's version, so replacing ${wanted.name} takes it to ${stage}`;
    yield refuse(place, `${why}. Raise or remove this.`);
    return undefined;
  }
  return stage;
}

function* sizeOfSuccessor({ wanted, source, old }: Replacement, situation: Situation): Generator<Outcome, Size> {
  const serving = old && !isWrecked(old) ? old : source;
  const ownMinimum = Number.parseInt(serving.tags[BRIDGE_MIN_SIZE_TAG] ?? "", 10);
  const present = { ...serving, minSize: Number.isNaN(ownMinimum) ? serving.minSize : ownMinimum };
  const { minSize, maxSize, goal } = sizeOf(wanted, present, situation);
  if (maxSize < 1 || goal < minSize || goal > maxSize) {
    yield refuse(
      placeOf(wanted, ["desiredCapacity", "minSize"].find((field) => wanted.source.fields.has(field)) ?? "maxSize"),
      `The group would have ${goal} nodes, with a minSize of ${minSize} and a maxSize of ${maxSize}. Give bounds that fit.`,
    );
  }
  return { minSize, maxSize, desiredCapacity: goal };
}

/** Keeps the group's release, where the new group can have that. */
function* imageOf(
  { wanted, source }: Replacement,
  stage: string,
  situation: Situation,
): Generator<Outcome, NewImage | undefined> {
  const { catalog, options } = situation;
  const own = pinned(wanted.releaseVersion);
  const releaseVersion = (minorOfRelease(own, source.amiType) ?? stage) === stage ? own : undefined;
  const group: DesiredNodeGroup = { ...wanted, version: undefined, releaseVersion };
  const amis = catalog.inheritances.get(wanted.name)?.amis ?? catalog.amis;
  const image = yield* imageOfNew(group, {
    ...situation,
    catalog: { ...catalog, amis },
    path: [stage],
    finalVersion: stage,
  });
  const refresh = options.upgradeLatest && [wanted.version, wanted.releaseVersion, wanted.ami].some(isFloating);
  const keeps = !own && !refresh && image?.amiType === source.amiType && stage === source.version;
  return keeps && familyOf(image.amiType) ? { ...image, release: source.releaseVersion } : image;
}
