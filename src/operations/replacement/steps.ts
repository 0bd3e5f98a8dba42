import type { Belongings } from "../../model/belongings.ts";
import type { DesiredNodeGroup } from "../../model/desired.ts";
import { digest } from "../../model/digest.ts";
import { isWrecked, type LiveManagedGroup } from "../../model/live.ts";
import { BRIDGE_TAG, isOwnedTag, without } from "../../model/ownership.ts";
import { placeOf } from "../../model/place.ts";
import type { Change } from "../../model/plan.ts";
import { BRIDGE_MIN_SIZE_TAG, type Replacement } from "../../model/replacement.ts";
import { attachedTo } from "../../model/security-groups.ts";
import { type Draft, note, type Operation, type Outcome, refuse, type Situation } from "../framework/operation.ts";
import { nodegroupDelete } from "../nodegroup-delete.ts";
import { nodegroupDrain } from "../nodegroup-drain.ts";
import { nodegroupRoll } from "../nodegroup-roll.ts";
import { nodegroupTags } from "../nodegroup-tags.ts";
import { deletionSchema, stackWarning } from "../remove-group/deletion.ts";
import { consequencesOf } from "./consequences.ts";
import { creationOf } from "./creation.ts";
import { type Successor, successorOf } from "./successor.ts";

/** A replacement has no task of its own. It is a chain of other operations' steps. */
export type Link = Outcome<unknown> & { readonly operation?: string };

const MAX_NAME_LENGTH = 63;

/** Create a bridge, drain and delete the group, create it again, drain and delete the bridge: whatever is left of that. */
export function* replacementSteps(replacement: Replacement, chain: string, situation: Situation): Generator<Link> {
  const { wanted, causes, old, bridge, done } = replacement;
  const { desired, live, options } = situation;
  const { name } = wanted;
  if (!bridge && !options.allowReplace) {
    for (const { field, from, to } of causes) {
      const how = "Use --allow-replace to make the group anew by way of a bridge group, or write what is there.";
      yield refuse(placeOf(wanted, field), `EKS cannot change this in place, from ${from} to ${to}. ${how}`);
    }
    return;
  }
  const listed = desired.nodeGroups.find((group) => group.name === bridge?.name);
  if (listed) yield refuse(listed.source.place, `This is the bridge for replacing ${name}, and will go. Remove it.`);
  if (bridge)
    yield note(`The replacement of ${name} was begun earlier, and is carried on: ${bridge.name} is its bridge.`);

  const successor = done ? undefined : yield* successorOf(replacement, situation);
  const stage = done ? live.version : successor?.stage;
  if (!stage) return;
  const inChain = (link: Link, extra: Partial<Draft> = {}): Link =>
    link.kind === "step"
      ? { ...link, draft: { ...link.draft, ...extra, effect: "replace", stage, chain, needsWorker: true } }
      : link;
  const create = (draft: Draft): Link => inChain({ kind: "step", operation: "nodegroup.create", draft });
  const holderName = bridge?.name ?? bridgeName(name, situation);
  function* remove(group: LiveManagedGroup, extra?: Partial<Draft>, isLast = false): Generator<Link> {
    const around = withOnlyToPrune(
      group,
      successor && group === old ? { ...successor, name: holderName } : undefined,
      situation,
    );
    for (const link of linksOf(nodegroupDrain, around)) yield inChain(link, extra);
    for (const link of linksOf(nodegroupDelete, around)) {
      if (link.kind !== "step") yield link;
      else if (group === old) yield inChain(link, withStackWarning(link.draft, situation));
      else yield inChain(link, { irreversible: false, ...(isLast && withSweep(link.draft, name)) });
    }
  }
  if (!successor) return yield* bridge ? remove(bridge, {}, true) : [];

  let holder = bridge;
  if (old) {
    const { changes, notes, nodeRole } = yield* consequencesOf(replacement, old, successor, situation);
    if (bridge && isWrecked(bridge)) yield* remove(bridge);
    if (!bridge || isWrecked(bridge) || bridge.status === "CREATING") {
      holder = bridgeFor(successor.group, holderName);
      const purpose = `A bridge, which holds the pods of ${name} while that is made anew.`;
      yield create({ ...creationOf(holder, successor, situation), notes: [purpose] });
    }
    const regroups = attachedTo(old.machine, live).join() !== attachedTo(successor, live).join() || undefined;
    yield* remove(old, { nodes: { kind: "delete", group: name, force: !!options.forceEviction, nodeRole, regroups } });
    yield create(withChanges(creationOf(successor.group, successor, situation), changes, notes));
  } else yield create(creationOf(successor.group, successor, situation));
  for (const link of linksOf(nodegroupTags, withBareScalingGroup(replacement, successor, situation)))
    yield inChain(link);
  if (holder) yield* remove(holder, {}, true);
  yield* linksOf(nodegroupRoll, afterwards(wanted, successor, situation));
}

function* linksOf({ id, diff }: Operation, situation: Situation): Generator<Link> {
  for (const outcome of diff(situation)) yield { ...outcome, operation: id };
}

const withChanges = (draft: Draft, changes: readonly Change[], notes: readonly string[]): Draft => ({
  ...draft,
  changes: [...changes, ...draft.changes],
  notes,
});

function withStackWarning({ target, input, notes = [] }: Draft, { catalog }: Situation): Partial<Draft> {
  const stack = catalog.belongings.get(target)?.stack;
  if (!stack || deletionSchema.parse(input).removal.stack) return {};
  return { notes: [...notes, stackWarning(stack.name, target)] };
}

const withSweep = ({ input }: Draft, name: string): Partial<Draft> => ({
  input: { ...deletionSchema.parse(input), endsReplacementOf: name },
  notes: [`Then deletes any launch template or role that daytwo made for ${name}, and that nothing uses.`],
});

function bridgeName(name: string, { desired, live }: Situation): string {
  const plain = `${name}-bridge`;
  const taken = [...desired.nodeGroups, ...live.nodeGroups].some((group) => group.name === plain);
  return taken || plain.length > MAX_NAME_LENGTH ? `${name.slice(0, 48)}-bridge-${digest(name).slice(0, 6)}` : plain;
}

/** It is like the group that is to come, and so tells any later plan what that is. */
const bridgeFor = (group: LiveManagedGroup, name: string): LiveManagedGroup => ({
  ...group,
  name,
  minSize: group.desiredCapacity,
  tags: { ...group.tags, [BRIDGE_TAG]: group.name, [BRIDGE_MIN_SIZE_TAG]: String(group.minSize) },
});

/** The situation in which `--prune` would delete just this group, while a new one, the heir, has a use for its things. */
function withOnlyToPrune(
  group: LiveManagedGroup,
  heir: (Successor & { readonly name: string }) | undefined,
  situation: Situation,
): Situation {
  const { desired, live, catalog, options } = situation;
  const others = live.nodeGroups.filter(({ name }) => name !== group.name);
  const instances = group.createdAt ? group.instances : Array(group.desiredCapacity).fill({ id: "", zone: "" });
  const going = { ...group, instances, tags: without(group.tags, (key) => key === BRIDGE_TAG) };
  // A bridge has nothing of its own: its role and its launch template are the group's.
  const found: Belongings = (heir && catalog.belongings.get(group.name)) ?? {
    references: { name: group.name, roleArn: group.roleArn },
    selfManagedNodes: [],
    dependants: [],
  };
  const needsStack = found.stack?.resources.some(({ id }) => heir?.securityGroupIds.includes(id));
  const entry: DesiredNodeGroup | undefined = heir && {
    source: desired.source,
    name: heir.name,
    kind: "managed",
    iam: { instanceRoleARN: heir.group.roleArn },
    launchTemplate: "id" in heir.template ? heir.template : undefined,
    unmanaged: [],
  };
  return {
    ...situation,
    desired: {
      ...desired,
      nodeGroups: [entry ?? [], desired.nodeGroups.filter(({ name }) => name !== group.name)].flat(),
    },
    live: { ...live, nodeGroups: [going, ...others] },
    catalog: {
      ...catalog,
      remains: { found: [], unread: [] },
      belongings: new Map([[group.name, needsStack ? { ...found, stack: undefined } : found]]),
    },
    options: { ...options, prune: true },
    replaced: new Set(others.map(({ name }) => name)),
  };
}

/** EKS gives the new Auto Scaling group none of the group's tags. It gets those that the old one had, or is to have. */
function withBareScalingGroup({ wanted, old }: Replacement, { group }: Successor, situation: Situation): Situation {
  const isPassedOn = (key: string): boolean =>
    wanted.propagateASGTags
      ? Object.hasOwn(wanted.tags ?? {}, key)
      : Object.hasOwn(old?.scalingGroupTags ?? {}, key) && !isOwnedTag(key);
  const tags = wanted.propagateASGTags === false ? {} : without(group.tags, (key) => !isPassedOn(key));
  return {
    ...situation,
    desired: { ...situation.desired, nodeGroups: [{ ...wanted, tags, propagateASGTags: true }] },
    live: { ...situation.live, nodeGroups: [] },
    replaced: new Set(),
  };
}

/** The rest of the cluster's upgrade, for the new group alone. */
function afterwards(wanted: DesiredNodeGroup, { group, stage }: Successor, situation: Situation): Situation {
  const { desired, live, catalog, path, options } = situation;
  const { source, name, kind, version, releaseVersion } = wanted;
  return {
    ...situation,
    desired: { ...desired, nodeGroups: [{ source, name, kind, version, releaseVersion, unmanaged: [] }] },
    live: { ...live, version: stage, nodeGroups: [group] },
    catalog: { ...catalog, amis: catalog.inheritances.get(name)?.amis ?? catalog.amis, nextVersions: new Map() },
    path: path.slice(path.indexOf(stage)),
    options: { ...options, prune: false },
    replaced: new Set(),
  };
}
