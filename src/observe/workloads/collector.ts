import type { Owner, Workloads } from "../../model/workloads.ts";
import { Gathered, ownerPath } from "./gathered.ts";
import { type ObjectType, trim } from "./trim.ts";

/** Where Kubernetes objects go as they are read. `listed` is the type of one that does not state its own. */
export interface ObjectSink {
  add(object: unknown, listed?: ObjectType): void;
}

/** Takes Kubernetes objects one at a time, in any order. Of two with the same name, the later counts. */
export class Collector implements ObjectSink {
  readonly #gathered = new Gathered();

  add(object: unknown, listed?: ObjectType): void {
    const trimmed = trim(object, listed);
    trimmed?.reader.read(trimmed.fields, this.#gathered, trimmed);
  }

  finish(unread: Workloads["unread"] = []): Workloads {
    const all = this.#gathered;
    return {
      nodes: Array.from(all.nodes.values(), (node) => ({
        ...node,
        volumeLimits: all.shared.of(all.volumeLimits.get(node.name) ?? {}),
      })),
      pods: [...all.pods.values()],
      owners: this.#owners(),
      budgets: [...all.budgets.values()],
      claims: [...all.claims.values()],
      volumes: [...all.volumes.values()],
      storageClasses: [...all.storageClasses.values()],
      priorityClasses: [...all.priorityClasses.values()],
      namespaces: [...all.namespaces.values()],
      services: [...all.services.values()],
      webhooks: [...all.webhooks.values()].flat(),
      exceededQuotas: [...all.exceededQuotas.values()],
      unread,
    };
  }

  #owners(): Owner[] {
    const { owners, references, indexFailures } = this.#gathered;
    // Objects written by hand have no uid, so they find each other by name.
    const uids = new Map(Array.from(owners.values(), (owner) => [ownerPath(owner.namespace, owner), owner.uid]));
    for (const [path, byUid] of references) {
      const uid = uids.get(path) || [...byUid.keys()].find(Boolean) || path;
      uids.set(path, uid);
      for (const reference of byUid.values()) reference.uid ||= uid;
    }
    const mostFailures = new Map<string | undefined, number>();
    for (const [{ owner }, failures] of indexFailures) {
      mostFailures.set(owner?.uid, Math.max(failures, mostFailures.get(owner?.uid) ?? 0));
    }
    return Array.from(owners.values(), ({ failuresPerIndex = Number.POSITIVE_INFINITY, ...owner }) => {
      const path = ownerPath(owner.namespace, owner);
      const uid = owner.uid || uids.get(path) || path;
      const onLastTry = (mostFailures.get(uid) ?? 0) >= failuresPerIndex;
      return owner.job && onLastTry ? { ...owner, uid, job: { ...owner.job, evictionsLeft: 0 } } : { ...owner, uid };
    });
  }
}

export function workloadsOf(objects: Iterable<unknown>): Workloads {
  const collector = new Collector();
  for (const object of objects) collector.add(object);
  return collector.finish();
}
