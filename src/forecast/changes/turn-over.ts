import { groupBy } from "../../model/maps.ts";
import { type Extent, mostSurge } from "../../model/turnover.ts";
import { notes } from "../findings/notes.ts";
import { stalls } from "../findings/stalls.ts";
import { looksSelfManaged, zoneOf } from "../labels.ts";
import type { Host, Tenant } from "../play/parts.ts";
import type { Play } from "../play/play.ts";
import { cordon, type DrainRules, drain } from "./drain.ts";
import { type Groups, slotOf } from "./groups.ts";

export function isSelfManaged(groups: Groups, group: string): boolean {
  const definition = groups.definitions.get(group);
  return definition ? !definition.managed : groups.hostsOf(group).every(({ node }) => looksSelfManaged(node));
}

/** The zone of a node's successor: its own, unless the others are so much emptier that the surge never gets there. */
function successorZones(groups: Groups, group: string): (host: Host) => string {
  const byZone = groupBy(groups.hostsOf(group), ({ node }) => zoneOf(node));
  const countIn = (zone: string): number => byZone.get(zone)?.length ?? 0;
  const zones = groups.zonesOf(group)?.sort((a, b) => countIn(a) - countIn(b)) ?? [];
  return ({ node }) => {
    const own = zoneOf(node);
    const needed = zones.reduce((sum, zone) => sum + Math.max(0, countIn(own) + 1 - countIn(zone)), 0);
    return zones.includes(own) && needed <= mostSurge(zones.length) ? own : (zones[0] ?? own);
  };
}

/** daytwo's roll of a self-managed group: a new node in the zone of each old one, which is drained and then removed. */
export function turnOver(
  play: Play,
  groups: Groups,
  group: string,
  { keep, spare = [], replaces }: Partial<Extent>,
  rules: DrainRules,
): void {
  const { cluster, ledger } = play;
  const hosts = groups.hostsOf(group);
  const kept = new Set(keep);
  const candidates = play.order.ofHosts(hosts.filter(({ node }) => !kept.has(node.instanceId ?? "")));
  const isSpare = ({ node }: Host): boolean => spare.includes(node.instanceId ?? "");
  const old = [...candidates.filter(isSpare), ...candidates.filter((host) => !isSpare(host)).slice(0, replaces)];
  const hasVolumes = ({ pods }: Host): boolean => pods.some(({ storage }) => storage.reaches.length > 0);
  const delayed = new Set<Tenant>();

  while (old.length > 0) {
    const zoneAfter = successorZones(groups, group);
    const fits = (host: Host): boolean => isSpare(host) || zoneAfter(host) === zoneOf(host.node);
    const host = old.find(fits) ?? old.find((each) => !hasVolumes(each)) ?? old[0];
    if (!host) break;
    if (!isSpare(host)) {
      for (const { origin, storage } of fits(host) ? [] : host.pods) {
        if (storage.reaches.length > 0) ledger.report(origin, stalls.zoneGetsNoNode(zoneOf(host.node)));
      }
      groups.launch(group, { ...slotOf(host), zone: zoneAfter(host) });
    }
    const hasNewNode = groups.hostsOf(group).length > old.length;
    cordon(play, hasNewNode && replaces === undefined ? old : [host]);
    play.settle();
    drain(play, [host], rules);
    play.countReady();
    const waiting = play.unplaced();
    cluster.remove(host);
    old.splice(old.indexOf(host), 1);
    play.settle();
    for (const { origin, host: found } of waiting) {
      if (found) ledger.report(origin, notes.waitsForRemoval);
    }
    for (const tenant of play.unplaced()) delayed.add(tenant);
  }
  for (const { origin, host } of delayed) if (host) ledger.report(origin, notes.waitsForLaterNode);
}
