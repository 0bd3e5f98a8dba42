import { isDeepStrictEqual } from "node:util";
import type { z } from "zod";
import { uuid } from "../../cloud/ids.ts";
import type { SCHEMAS } from "../kinds.ts";
import { timestamp } from "../objects.ts";
import type { KubeObject } from "../schemas.ts";

export type Of<Kind extends string> = Kind extends keyof typeof SCHEMAS ? z.output<(typeof SCHEMAS)[Kind]> : KubeObject;

export const keyOf = ({ namespace = "", name }: { namespace?: string; name: string }): string => `${namespace}/${name}`;

/** One cluster's objects, in the order of their creation. Whoever puts one in has checked it against its schema. */
export class Store {
  readonly now: () => Date;
  readonly #cluster: string;
  readonly #kinds = new Map<string, Map<string, KubeObject>>();
  #version = 0;

  constructor(cluster: string, now: () => Date) {
    this.#cluster = cluster;
    this.now = now;
  }

  /** Rises with every change. */
  get version(): number {
    return this.#version;
  }

  all<Kind extends string>(kind: Kind): Of<Kind>[] {
    return [...this.#shelf(kind).values()] as Of<Kind>[];
  }

  get<Kind extends string>(kind: Kind, namespace: string | undefined, name: string): Of<Kind> | undefined {
    return this.#shelf(kind).get(keyOf({ namespace, name })) as Of<Kind> | undefined;
  }

  /** Five characters for a generated name. Until the next change, they are the same. */
  suffix(): string {
    return this.#version.toString(36).padStart(5, "x");
  }

  /** Creates or replaces. Writing what is already there changes nothing, not even the version. */
  put<Item extends KubeObject>(item: Item): Item {
    const shelf = this.#shelf(item.kind);
    const old = shelf.get(keyOf(item.metadata));
    // Through JSON, so that a field which is undefined equals one that is missing.
    const next: Item = JSON.parse(JSON.stringify(item));
    Object.assign(next.metadata, {
      uid: old?.metadata.uid ?? uuid(this.#cluster, this.#version),
      creationTimestamp: old?.metadata.creationTimestamp ?? timestamp(this.now()),
      generation: (old?.metadata.generation ?? 0) + Number(!old || !isDeepStrictEqual(old.spec, next.spec)),
      resourceVersion: old?.metadata.resourceVersion,
    });
    if (!isDeepStrictEqual(old, next)) next.metadata.resourceVersion = String(++this.#version);
    shelf.set(keyOf(item.metadata), next);
    return next;
  }

  /** With it goes, at once, whatever cannot outlive it: what it owns, what is in it and what runs on it. */
  remove({ kind, metadata }: KubeObject): void {
    if (!this.#shelf(kind).delete(keyOf(metadata))) return;
    this.#version++;
    if (kind === "Pod") return;
    const { name, uid } = metadata;
    const onIt = kind === "Node" ? this.all("Pod").filter((pod) => pod.spec.nodeName === name) : [];
    const dependants = [...this.#kinds.keys()]
      .flatMap((each) => this.all(each))
      .filter(
        ({ metadata: { namespace, ownerReferences } }) =>
          (kind === "Namespace" && namespace === name) || ownerReferences?.some((owner) => owner.uid === uid),
      );
    for (const item of [...onIt, ...dependants]) this.remove(item);
  }

  #shelf(kind: string): Map<string, KubeObject> {
    const shelf = this.#kinds.get(kind) ?? new Map();
    this.#kinds.set(kind, shelf);
    return shelf;
  }
}
