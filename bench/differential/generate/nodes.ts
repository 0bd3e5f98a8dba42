import { attachLimit, DEDICATED, mirrorPod, node } from "../manifests.ts";

export const GPU = "example.test/gpu";
const ZONES = ["us-west-2a", "us-west-2b", "us-west-2c"];

/** The groups, and which zone each node is in. Sizes come later, when it is known what has to fit. */
export function layOut(dice, changeKind) {
  const zones = ZONES.slice(0, dice.pick([1, 2, 2, 3, 3]));
  const oldCount = dice.between(changeKind === "scale" ? 2 : 1, 4);
  const otherCount = dice.between(Math.max(changeKind === "roll" ? 0 : 1, 3 - oldCount), 4);
  const specialCount = otherCount > 1 && dice.chance(0.4) ? 1 : 0;
  const counts = { old: oldCount, general: otherCount - specialCount, special: specialCount };

  const nodes = Object.entries(counts).flatMap(([name, count]) => {
    const effect = dice.weighted({ NoSchedule: 4, PreferNoSchedule: 1, NoExecute: 1 });
    const group = {
      name,
      labels: { disk: dice.pick(["ssd", "ssd", "hdd"]), generation: String(dice.between(4, 7)) },
      taints: dice.often("taints", name === "general" ? 0.25 : 0.6) ? [{ key: DEDICATED, value: name, effect }] : [],
      gpus: dice.often("resources", 0.5) ? dice.between(1, 3) : 0,
      attachLimit: dice.often("volumes", 0.7) ? dice.between(1, 3) : 25,
      scale: dice.pick([1, 1, 1, 0.75, 1.5]),
      hasMirrorPods: dice.often("states", 0.5),
    };
    const groupZones = dice.shuffled(zones).slice(0, dice.chance(0.8) ? zones.length : 1);
    return Array.from({ length: count }, (_, index) => ({
      name: `${name}-${index + 1}`,
      group,
      zone: groupZones[index % groupZones.length],
      cordoned: dice.often("taints", 0.08),
    }));
  });
  return { zones, nodes, old: nodes.filter(({ group }) => group.name === "old") };
}

/** Sizes the nodes so that in one resource those that remain hold the workloads barely, or not quite. */
export function nodeObjects(dice, { nodes }, drafts, leaving) {
  const isTight = dice.often("resources", 1) || dice.often("priorities", 0.9) || dice.chance(0.4);
  const scarce = isTight ? dice.weighted({ cpu: 3, memory: 1, pods: 1 }) : undefined;
  const slack = dice.pick([0.95, 1.05, 1.15, 1.3, 1.5]);

  const sizeOf = (resource, step, { scale, hasMirrorPods }) => {
    const total = (isDaemon) =>
      drafts
        .filter(({ kind }) => (kind === "DaemonSet") === isDaemon)
        .reduce((sum, { replicas, needs }) => sum + replicas * needs[resource], 0);
    const share = (total(false) / (nodes.length - leaving)) * (resource === scarce ? slack : 4) * scale;
    const largest = Math.max(...drafts.map(({ needs }) => needs[resource]));
    const mirror = hasMirrorPods ? { cpu: 250, memory: 0, pods: 1 }[resource] : 0;
    return Math.ceil(Math.max(share, largest) / step) * step + total(true) + mirror;
  };

  return nodes.flatMap(({ name, group, zone, cordoned }) => {
    const allocatable = {
      cpu: `${sizeOf("cpu", 250, group)}m`,
      memory: `${sizeOf("memory", 256, group)}Mi`,
      pods: String(sizeOf("pods", 1, group)),
      ...(group.gpus ? { [GPU]: String(group.gpus) } : {}),
    };
    const { labels, taints } = group;
    return [
      node(name, { group: group.name, zone, labels, taints, allocatable, unschedulable: cordoned }),
      attachLimit(name, group.attachLimit),
      ...(group.hasMirrorPods ? [mirrorPod("static", name, "250m")] : []),
    ];
  });
}
