import type { Ref } from "../model/blueprint/inventory.ts";
import { groupOf } from "../model/blueprint/inventory.ts";
import { remembered } from "../model/maps.ts";
import { unlessMissing } from "../model/trouble.ts";
import type { Kube } from "./client.ts";

interface Resource {
  readonly name: string;
  readonly kind: string;
  readonly namespaced: boolean;
}

/** An object's path. The `ref` has a namespace only if its kind does. */
export interface Address {
  readonly ref: Ref;
  readonly path: string;
}

const rootOf = (apiVersion: string): string =>
  apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;

/** Asks the API server where kinds are served, once for each API version. */
export class Discovery {
  readonly #kube: Kube;
  readonly #lists = new Map<string, Promise<{ resources?: Resource[] } | undefined>>();

  constructor(kube: Kube) {
    this.#kube = kube;
  }

  /** Undefined if the kind is not served in that version. */
  async locate({ apiVersion, kind, namespace, name }: Ref): Promise<Address | undefined> {
    const root = rootOf(apiVersion);
    const list = await remembered(this.#lists, root, () => unlessMissing(this.#kube.get(root)));
    const resource = list?.resources?.find((each) => each.kind === kind && !each.name.includes("/"));
    if (!resource) return undefined;
    const scope = resource.namespaced ? `/namespaces/${namespace}` : "";
    return {
      ref: { apiVersion, kind, namespace: resource.namespaced ? namespace : undefined, name },
      path: `${root}${scope}/${resource.name}/${encodeURIComponent(name).replaceAll("%3A", ":")}`,
    };
  }

  /** For an object that was made long ago, in a version that an upgrade may have retired. */
  async locateInAnyVersion(ref: Ref): Promise<Address | undefined> {
    const found = await this.locate(ref);
    if (found || !groupOf(ref)) return found;
    const group = await unlessMissing(
      this.#kube.get<{ versions?: { groupVersion: string }[] }>(`/apis/${groupOf(ref)}`),
    );
    for (const { groupVersion: apiVersion } of group?.versions ?? []) {
      const other = await this.locate({ ...ref, apiVersion });
      if (other) return other;
    }
    return undefined;
  }
}
