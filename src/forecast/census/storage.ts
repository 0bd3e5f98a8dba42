import type { NodeTerm, PodSpec } from "../../model/pod.ts";
import { labelOf, matchesTerm } from "../../model/selectors.ts";
import type { Node, StorageClass, Volume, Workloads } from "../../model/workloads.ts";
import { EBS } from "../labels.ts";

/** What a pod's volumes ask of a node. */
export interface Storage {
  /** Claims that were not seen, or whose volume was not. */
  readonly unseen: readonly string[];
  /** Why no node will do. */
  readonly unusable?: string;
  readonly reaches: readonly Reach[];
  /** One without an id is made anew for each pod. */
  readonly attachments: readonly { readonly driver: string; readonly id?: string }[];
  /** Claims that one pod at a time may use. */
  readonly exclusive: readonly string[];
  /** EBS claims, which one node at a time may use. The scheduler does not look at this. */
  readonly singleNode: readonly string[];
}

/** Where a volume can be used. */
export interface Reach {
  readonly claim: string;
  readonly terms?: readonly NodeTerm[];
  readonly topologyLabels: Volume["topologyLabels"];
}

export const NO_STORAGE: Storage = { unseen: [], reaches: [], attachments: [], exclusive: [], singleNode: [] };

const BETA = "failure-domain.beta.kubernetes.io/";
const STABLE = "topology.kubernetes.io/";
const TOPOLOGY_LABELS = [BETA, STABLE].flatMap((prefix) => [`${prefix}zone`, `${prefix}region`]);

export function isWithin({ terms, topologyLabels }: Reach, node: Node): boolean {
  if (terms && !terms.some((term) => matchesTerm(term, node))) return false;
  for (const key in topologyLabels) {
    const value = labelOf(node.labels, key) ?? labelOf(node.labels, key.replace(BETA, STABLE));
    if (value !== undefined && topologyLabels[key]?.split("__").includes(value)) continue;
    // A node that is in no zone at all passes.
    return TOPOLOGY_LABELS.every((label) => labelOf(node.labels, label) === undefined);
  }
  return true;
}

export type StorageReader = (namespace: string, claims: readonly string[], spec: PodSpec) => Storage;

export function storageReader({ claims, volumes, storageClasses }: Workloads): StorageReader {
  const claimNamed = new Map(claims.map((claim) => [`${claim.namespace}/${claim.name}`, claim]));
  const volumeNamed = new Map(volumes.map((volume) => [volume.name, volume]));
  const classNamed = (name: string | undefined): StorageClass | undefined =>
    storageClasses.find((each) => (name ? each.name === name : each.isDefault));

  return (namespace, names, { ephemeralClasses, inlineDisks }) => {
    if (names.length + ephemeralClasses.length + inlineDisks.length === 0) return NO_STORAGE;
    const [unseen, exclusive, singleNode]: [string[], string[], string[]] = [[], [], []];
    const reaches: Reach[] = [];
    const attachments: Storage["attachments"][number][] = inlineDisks.map((id) => ({ driver: EBS, id }));
    let unusable: string | undefined;
    const provision = (claim: string, storageClass: StorageClass | undefined, id?: string): void => {
      if (!storageClass) return;
      reaches.push({ claim, terms: storageClass.allowedTopologies, topologyLabels: {} });
      attachments.push({ driver: storageClass.provisioner, id });
    };

    for (const name of ephemeralClasses) provision("an ephemeral volume", classNamed(name));
    for (const name of new Set(names.map((name) => `${namespace}/${name}`))) {
      const claim = claimNamed.get(name);
      const volume = volumeNamed.get(claim?.volumeName ?? "");
      if (!claim || (claim.volumeName && !volume)) {
        unseen.push(name);
        continue;
      }
      if (claim.deleting) unusable = `its claim ${name} is being deleted`;
      if (claim.accessModes.includes("ReadWriteOncePod")) exclusive.push(name);
      if (volume) {
        reaches.push({ claim: name, terms: volume.nodeAffinity, topologyLabels: volume.topologyLabels });
        if (volume.driver) attachments.push({ driver: volume.driver, id: volume.name });
        if (volume.driver === EBS && claim.accessModes.join() === "ReadWriteOnce") singleNode.push(name);
        continue;
      }
      const storageClass = classNamed(claim.storageClass);
      if (storageClass?.waitsForConsumer && storageClass.provisioner !== "kubernetes.io/no-provisioner") {
        provision(name, storageClass, name);
      } else unusable = `its claim ${name} is not bound`;
    }
    return { unseen, unusable, reaches, attachments, exclusive, singleNode };
  };
}
