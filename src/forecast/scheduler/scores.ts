import { labelOf, matchesTerm } from "../../model/selectors.ts";
import { CPU, type Kind, MEMORY } from "../census/kinds.ts";
import { HOSTNAME } from "../labels.ts";
import type { Host } from "../play/parts.ts";
import type { Neighbours } from "./neighbours.ts";
import { isTolerated } from "./node-rules.ts";

// kube-scheduler's default scores and weights, but for images, which a snapshot does not list. Which node a pod takes
// decides what room is left for the next.

const TOP = 100;

const highest = (scores: readonly number[]): number => scores.reduce((a, b) => Math.max(a, b), -Infinity);
const lowest = (scores: readonly number[]): number => scores.reduce((a, b) => Math.min(a, b), Infinity);

function ofHighest(scores: readonly number[]): number[] {
  const most = highest(scores);
  return scores.map((score) => (most > 0 ? Math.floor((TOP * score) / most) : 0));
}

/** `LeastAllocated` and `BalancedAllocation`, each of weight 1. */
function byResources({ spec: { requests, scoredRequests } }: Kind, hosts: readonly Host[]): number[] {
  const [cpu, memory] = [requests.cpu ?? 0, requests.memory ?? 0];
  const [scoredCpu, scoredMemory] = [scoredRequests.cpu ?? 0, scoredRequests.memory ?? 0];
  const unused = (used: number, all: number): number => Math.max(0, Math.floor(((all - used) * TOP) / all));
  return hosts.map((host) => {
    const [allCpu, allMemory] = [host.node.allocatable.cpu || 1, host.node.allocatable.memory || 1];
    const least =
      (unused(host.scoredCpu + scoredCpu, allCpu) + unused(host.scoredMemory + scoredMemory, allMemory)) >> 1;
    if (cpu + memory === 0) return least;
    const cpuLeft = Math.max(0, ((host.free[CPU] ?? 0) - cpu) / allCpu);
    const memoryLeft = Math.max(0, ((host.free[MEMORY] ?? 0) - memory) / allMemory);
    return least + Math.floor((1 - Math.abs(cpuLeft - memoryLeft) / 2) * TOP);
  });
}

function byTaints({ spec: { nodeRules } }: Kind, hosts: readonly Host[]): number[] {
  const counts = hosts.map(({ node }) => {
    let count = 0;
    for (const taint of node.taints) if (taint.effect === "PreferNoSchedule" && !isTolerated(nodeRules, taint)) count++;
    return count;
  });
  return counts.some(Boolean) ? ofHighest(counts).map((score) => TOP - score) : [];
}

function byNodeAffinity({ spec: { nodeRules } }: Kind, hosts: readonly Host[]): number[] {
  if (nodeRules.preferred.length === 0) return [];
  return ofHighest(
    hosts.map(({ node }) =>
      nodeRules.preferred.reduce((sum, { term, weight }) => sum + (matchesTerm(term, node) ? weight : 0), 0),
    ),
  );
}

function byPodAffinity({ preferences }: Neighbours, hosts: readonly Host[]): number[] {
  if (preferences.length === 0) return [];
  const sums = hosts.map((host) =>
    preferences.reduce((sum, { tally, weight }) => sum + weight * (tally.at(host) ?? 0), 0),
  );
  const least = lowest(sums);
  return ofHighest(sums.map((sum) => sum - least));
}

function bySpread({ softSpread }: Neighbours, hosts: readonly Host[]): number[] {
  const neededKeys = softSpread[0]?.rule.neededKeys;
  if (!neededKeys) return [];
  const isRanked = ({ node }: Host): boolean => neededKeys.every((key) => labelOf(node.labels, key) !== undefined);
  const ranked = neededKeys.length > 0 ? hosts.filter(isRanked) : hosts;
  const sums = ranked.map(() => 0);
  for (const { rule, tally } of softSpread) {
    const { topologyKey, maxSkew } = rule;
    const domains =
      topologyKey === HOSTNAME ? ranked.length : new Set(ranked.map(({ node }) => node.labels[topologyKey])).size;
    const weight = Math.log(domains + 2);
    ranked.forEach((host, index) => {
      const count = tally.at(host);
      if (count !== undefined) sums[index] = (sums[index] ?? 0) + count * weight + maxSkew - 1;
    });
  }
  const [most, least] = [Math.round(highest(sums)), Math.round(lowest(sums))];
  let next = 0;
  return hosts.map((host) => {
    if (host !== ranked[next]) return 0;
    const sum = Math.round(sums[next++] ?? 0);
    return most === 0 ? TOP : Math.floor((TOP * (most + least - sum)) / most);
  });
}

/** The nodes that share the top score. The scheduler picks one of them at random. */
export function bestOf(hosts: readonly Host[], kind: Kind, neighbours: Neighbours): readonly Host[] {
  if (hosts.length < 2) return hosts;
  const totals = byResources(kind, hosts);
  const add = (weight: number, scores: readonly number[]): void =>
    scores.forEach((score, index) => {
      totals[index] = (totals[index] ?? 0) + weight * score;
    });
  add(3, byTaints(kind, hosts));
  add(2, byNodeAffinity(kind, hosts));
  add(2, byPodAffinity(neighbours, hosts));
  add(2, bySpread(neighbours, hosts));
  const top = highest(totals);
  return hosts.filter((_, index) => totals[index] === top);
}
