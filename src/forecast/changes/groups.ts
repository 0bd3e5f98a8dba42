import { groupBy, remembered } from "../../model/maps.ts";
import type { GroupDefinition } from "../../model/node-change.ts";
import type { CloudFacts } from "../../model/snapshot.ts";
import type { Node } from "../../model/workloads.ts";
import { isStatic } from "../census/kinds.ts";
import { GROUP_LABELS, INSTANCE_TYPE, zoneOf } from "../labels.ts";
import type { Host, Tenant } from "../play/parts.ts";
import type { Play } from "../play/play.ts";
import { nodeFrom, nodeLike } from "./new-nodes.ts";

/** A node that is yet to come: where, and the old node that it is like if its group has no definition. */
export interface Slot {
  readonly zone: string;
  readonly like?: Node;
  readonly mirrors: readonly Tenant[];
}

export const slotOf = ({ node, pods }: Host): Slot => ({
  zone: zoneOf(node),
  like: node,
  mirrors: pods.filter(({ kind }) => isStatic(kind)),
});

/** The node groups in one play, and how they get new nodes. */
export class Groups {
  readonly definitions: Map<string, GroupDefinition>;
  readonly #play: Play;
  readonly #cloud: CloudFacts | undefined;
  readonly #present: readonly Host[];
  readonly #samples = new Map<string, { sibling?: Host; twin?: Host }>();
  #launches = 0;

  constructor(play: Play, cloud: CloudFacts | undefined) {
    this.definitions = new Map(cloud?.groups.map((group) => [group.name, group]));
    this.#play = play;
    this.#cloud = cloud;
    this.#present = play.cluster.hosts.filter(({ closed }) => !closed);
  }

  hostsOf(name: string): Host[] {
    return this.#play.cluster.hosts.filter(({ group }) => group === name);
  }

  /** The zones in which a group may launch nodes, if its definition is known. */
  zonesOf(name: string): string[] | undefined {
    const subnets = this.#typesOf(name).length > 0 ? this.definitions.get(name)?.subnets : undefined;
    const zones = subnets?.flatMap((id) => this.#cloud?.subnets[id]?.zone ?? []);
    return zones?.length ? [...new Set(zones)].sort() : undefined;
  }

  /** The next nodes of a group that has these. Auto Scaling puts each in a zone that has the fewest. */
  slots(name: string, count: number, present: readonly Slot[] = this.hostsOf(name).map(slotOf)): Slot[] {
    const models = groupBy([...present, ...this.hostsOf(name).map(slotOf)], ({ zone }) => zone);
    const zones = this.#play.order.shuffled(this.zonesOf(name) ?? [...models.keys()]);
    const sizes = new Map(zones.map((zone) => [zone, present.filter((slot) => slot.zone === zone).length]));
    return Array.from({ length: zones.length > 0 ? count : 0 }, () => {
      const [zone, size] = [...sizes].reduce((least, entry) => (entry[1] < least[1] ? entry : least));
      sizes.set(zone, size + 1);
      return { mirrors: [], ...(models.get(zone) ?? [...models.values()][0])?.[0], zone };
    });
  }

  launch(group: string, slot: Slot): Host | undefined {
    const node = this.#nodeOf(group, slot, `new-${group}-${++this.#launches}`);
    const host = node && this.#play.cluster.add(node, group);
    if (host) this.#play.furnish(host, slot.mirrors);
    return host;
  }

  #typesOf(name: string): string[] {
    return this.definitions.get(name)?.instanceTypes.filter((type) => this.#cloud?.instanceTypes[type]) ?? [];
  }

  /** On-Demand takes the first type. Spot takes whichever is to be had, which may be the smallest every time. */
  #typeOf({ name, spot }: GroupDefinition): string | undefined {
    const { order } = this.#play;
    const types = this.#typesOf(name);
    if (!spot) return types[0];
    const by = (["memoryMiB", "vcpus"] as const)[order.number];
    const sizeOf = (type: string): number => (by && this.#cloud?.instanceTypes[type]?.[by]) || 0;
    return by ? types.sort((a, b) => sizeOf(a) - sizeOf(b))[0] : order.pick(types);
  }

  #nodeOf(group: string, { zone, like }: Slot, name: string): Node | undefined {
    const definition = this.definitions.get(group);
    const typeName = definition && this.#typeOf(definition);
    const type = this.#cloud?.instanceTypes[typeName ?? ""];
    if (!definition || !typeName || !type) {
      const node = like && nodeLike(like, name);
      const renamed = GROUP_LABELS.filter((key) => this.#isBridged(like?.labels[key], group)).map((key) => [
        key,
        group,
      ]);
      return node && { ...node, labels: { ...node.labels, ...Object.fromEntries(renamed) } };
    }
    const { sibling, twin } = remembered(this.#samples, `${group} ${typeName}`, () => {
      const twins = this.#present.filter(({ node }) => node.labels[INSTANCE_TYPE] === typeName);
      const both = twins.find((host) => host.group === group);
      return { sibling: both ?? this.#present.find((host) => host.group === group), twin: both ?? twins[0] };
    });
    const zoneId = Object.values(this.#cloud?.subnets ?? {}).find((subnet) => subnet.zone === zone)?.zoneId;
    return nodeFrom({ name, definition, typeName, type, zone, zoneId, sibling: sibling?.node, twin: twin?.node });
  }

  #isBridged(name: string | undefined, group: string): boolean {
    return name !== undefined && bridgeOf(name) === group;
  }
}

export const bridgeOf = (group: string): string => `${group}-bridge`;
