import type { TextMap } from "../../model/desired.ts";
import { remembered } from "../../model/maps.ts";
import type { OwnerReference, Pod, PodSpec, Resources, Selector } from "../../model/pod.ts";
import { matches } from "../../model/selectors.ts";
import type { Owner, Workloads } from "../../model/workloads.ts";

/** What people deploy and fix: a Deployment, a StatefulSet, or a pod with no owner. */
export interface Workload {
  readonly type: string;
  /** `NAMESPACE/NAME`. */
  readonly name: string;
  readonly kinds: Kind[];
}

/** Pods that differ only in name and volumes. Whatever follows from labels or spec is worked out once for a kind. */
export interface Kind {
  readonly id: number;
  readonly namespace: string;
  readonly labels: TextMap;
  readonly spec: PodSpec;
  readonly reference?: OwnerReference;
  /** Left out if there is no reference, or if what it names was not seen. */
  readonly owner?: Owner;
  readonly workload: Workload;
  readonly priority: number;
  readonly preempts: boolean;
  readonly demand: readonly Demand[];
}

/** `resource` is a position in `Kinds.resources`. */
interface Demand {
  readonly resource: number;
  readonly amount: number;
}

export const [CPU, MEMORY] = [1, 2];

export const isDaemon = ({ reference }: Kind): boolean => reference?.kind === "DaemonSet";

export const isStatic = ({ reference }: Kind): boolean => reference?.kind === "Node";

type Sample = Pick<Pod, "namespace" | "name" | "labels" | "spec" | "owner">;

/** Every kind of pod that is there or may come, and a way to find them by label. */
export class Kinds {
  readonly all: Kind[] = [];
  readonly resources: string[] = ["pods", "cpu", "memory"];
  readonly #workloads: Workloads;
  readonly #owners: Map<string, Owner>;
  readonly #named = new Map<string, Workload>();
  readonly #ofOwner = new Map<string, Map<TextMap, Kind[]>>();
  readonly #demands = new Map<Resources, Demand[]>();
  readonly #inNamespace = new Map<string, Kind[]>();
  readonly #byLabel = new Map<string, Map<string, Kind[]>>();

  constructor(workloads: Workloads) {
    this.#workloads = workloads;
    this.#owners = new Map(workloads.owners.map((owner) => [owner.uid, owner]));
  }

  ownerOf(reference: OwnerReference | undefined): Owner | undefined {
    return reference && this.#owners.get(reference.uid);
  }

  /** All kinds have to be made before the first `select`. */
  of(pod: Sample): Kind {
    const ofOwner = remembered(this.#ofOwner, pod.owner?.uid ?? `${pod.namespace}/${pod.name}`, () => new Map());
    const alike = remembered(ofOwner, pod.labels, () => []);
    let kind = alike.find(({ spec, namespace }) => spec === pod.spec && namespace === pod.namespace);
    if (!kind) {
      kind = this.#make(pod);
      alike.push(kind);
      this.all.push(kind);
      kind.workload.kinds.push(kind);
      remembered(this.#inNamespace, pod.namespace, () => []).push(kind);
    }
    return kind;
  }

  namespaces(): string[] {
    return [...this.#inNamespace.keys()];
  }

  select(namespace: string, selector: Selector | undefined): Kind[] {
    let candidates = this.#inNamespace.get(namespace);
    if (!selector || !candidates) return [];
    const index = this.#indexOf(namespace, candidates);
    for (const { key, values } of selector.filter(({ operator }) => operator === "In")) {
      const labelled = [...new Set(values)].map((value) => index.get(`${key}=${value}`) ?? []);
      if (labelled.reduce((sum, { length }) => sum + length, 0) < candidates.length) candidates = labelled.flat();
    }
    return candidates.filter(({ labels }) => matches(selector, labels));
  }

  #indexOf(namespace: string, kinds: readonly Kind[]): Map<string, Kind[]> {
    return remembered(this.#byLabel, namespace, () => {
      const index = new Map<string, Kind[]>();
      for (const kind of kinds) {
        for (const key in kind.labels) remembered(index, `${key}=${kind.labels[key]}`, () => []).push(kind);
      }
      return index;
    });
  }

  #make({ namespace, name, labels, spec, owner: reference }: Sample): Kind {
    const owner = this.ownerOf(reference);
    const top = owner?.kind === "ReplicaSet" ? (owner.owner ?? owner) : reference;
    const [type, topName] = top && top.kind !== "Node" ? [top.kind, top.name] : ["Pod", name];
    const priorityClass = this.#workloads.priorityClasses.find(({ name, isDefault }) =>
      spec.priorityClassName ? name === spec.priorityClassName : isDefault,
    );
    return {
      id: this.all.length,
      namespace,
      labels,
      spec,
      reference,
      owner,
      workload: remembered(this.#named, `${type}/${namespace}/${topName}`, () => ({
        type,
        name: `${namespace}/${topName}`,
        kinds: [],
      })),
      priority: spec.priority ?? priorityClass?.value ?? 0,
      preempts: !(spec.neverPreempts || (spec.priority === undefined && priorityClass?.neverPreempts)),
      demand: remembered(this.#demands, spec.requests, () => this.#demandOf(spec.requests)),
    };
  }

  #demandOf(requests: Resources): Demand[] {
    return Object.entries({ ...requests, pods: 1 })
      .filter(([, amount]) => amount > 0)
      .map(([name, amount]) => {
        if (!this.resources.includes(name)) this.resources.push(name);
        return { resource: this.resources.indexOf(name), amount };
      });
  }
}
