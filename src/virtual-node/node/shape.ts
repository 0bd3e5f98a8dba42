import { DaytwoError } from "../../model/errors.ts";
import { OLD_TAINT_KEY, TAINT_KEY } from "../../model/virtual-taint.ts";
import { timeOf, truth, withConditions } from "../conditions.ts";
import type { Condition } from "../pod.ts";
import type { NodeFacts } from "../provider.ts";

export interface Taint {
  readonly key: string;
  readonly value?: string;
  readonly effect: string;
}

export interface NodeSettings {
  readonly nodeName: string;
  /** Which installation this is, so that a second one with the same node's name is refused. */
  readonly owner?: string;
  readonly os: "linux" | "windows";
  readonly taint?: Taint;
  /** Where the API server finds the kubelet. */
  readonly ip?: string;
  readonly port: number;
}

export interface Node {
  readonly metadata: {
    readonly uid?: string;
    readonly resourceVersion?: string;
    readonly labels?: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
  };
  readonly spec?: { readonly taints?: readonly Taint[] };
  readonly status?: Partial<NodeFacts>;
}

/** What the provider has last said, if anything, and why it says nothing newer. */
export interface Hearsay {
  readonly facts?: NodeFacts;
  readonly silence?: string;
}

/** Its value is the key of the taint that was set, so that a later kubelet can lift it. */
const MARK = "daytwo.io/virtual-kubelet";
/** Other virtual kubelets leave these behind, unmarked. */
const USUAL_TAINT_KEYS = [TAINT_KEY, OLD_TAINT_KEY];

const OWNER = "daytwo.io/owner";

export function assertOwn({ nodeName, owner }: NodeSettings, { metadata: { labels, annotations } }: Node): void {
  const refuse = (why: string): DaytwoError => new DaytwoError(`The node ${nodeName} ${why}`, "refused");
  if (labels?.type !== "virtual-kubelet" && annotations?.[MARK] === undefined) {
    throw refuse("exists, and is not a virtual one. Give another --nodename.");
  }
  const theirs = annotations?.[OWNER];
  if (theirs && theirs !== owner) {
    const release = `If that has gone, run \`kubectl annotate node ${nodeName} ${OWNER}-\`.`;
    throw refuse(`belongs to ${theirs}. Give another --nodename, or env.nodeName in the chart. ${release}`);
  }
}

/** The labels, mark and taints that the node should have, together with those that others have given it. */
export function identityOf({ nodeName, owner, os, taint }: NodeSettings, live?: Node): Node {
  const { labels, annotations } = live?.metadata ?? {};
  const ownKeys = [...USUAL_TAINT_KEYS, annotations?.[MARK], taint?.key];
  const isWanted = ({ key, value = "", effect }: Taint): boolean =>
    key === taint?.key && value === (taint.value ?? "") && effect === taint.effect;
  const kept = live?.spec?.taints?.filter((each) => isWanted(each) || !ownKeys.includes(each.key)) ?? [];
  return {
    metadata: {
      // There is no kubernetes.io/arch, since that is what brings EKS's aws-node and kube-proxy.
      labels: {
        ...labels,
        type: "virtual-kubelet",
        "kubernetes.io/role": "agent",
        "kubernetes.io/hostname": nodeName.slice(0, 63).replace(/[.-]+$/, ""),
        "kubernetes.io/os": os,
        "beta.kubernetes.io/os": os,
        "node.kubernetes.io/exclude-from-external-load-balancers": "true",
      },
      annotations: { ...annotations, [MARK]: taint?.key ?? "", ...(owner && { [OWNER]: owner }) },
    },
    spec: { taints: !taint || kept.some(isWanted) ? kept : [...kept, taint] },
  };
}

const ABSENT = ["DiskPressure", "MemoryPressure", "PIDPressure", "NetworkUnavailable"];

/** A provider's silence leaves the node Ready. Otherwise its pods would be evicted, and EKS might delete it. */
function conditionsOf({ facts, silence }: Hearsay): Condition[] {
  return [
    { type: "Ready", status: truth(true), reason: "KubeletReady", message: "The virtual kubelet is running." },
    ...ABSENT.map((type) => ({ type, status: truth(false), reason: "VirtualNode" })),
    ...(facts?.conditions ?? []),
    {
      type: "ProviderReachable",
      status: truth(!silence),
      reason: silence ? "ProviderFailed" : "ProviderAnswers",
      message: silence,
    },
  ];
}

/** Without the times of its heartbeats, so that two can be compared. */
export function nodeStatusOf(
  { os, ip, port }: NodeSettings,
  { version, now, ...hearsay }: Hearsay & { readonly version: string; readonly now: number },
  live?: Node,
): Partial<NodeFacts> & Record<string, unknown> {
  const capacity = hearsay.facts?.capacity ?? live?.status?.capacity ?? { pods: "0" };
  const given = (hearsay.facts ?? live?.status)?.addresses ?? [];
  return {
    capacity,
    allocatable: capacity,
    addresses: ip ? [{ type: "InternalIP", address: ip }, ...given.filter(({ type }) => type !== "InternalIP")] : given,
    conditions: withConditions(live?.status?.conditions ?? [], conditionsOf(hearsay), timeOf(now)),
    daemonEndpoints: { kubeletEndpoint: { Port: port } },
    nodeInfo: { operatingSystem: os, architecture: "amd64", kubeletVersion: version },
  };
}
