import type { V1ConfigMap } from "@kubernetes/client-node";
import { INVENTORY_VERSION, type Inventory, inventorySchema } from "../model/blueprint/inventory.ts";
import { DaytwoError } from "../model/errors.ts";
import { unlessMissing } from "../model/trouble.ts";
import type { Kube } from "./client.ts";

const CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps";
const NAME = "daytwo-blueprint";

export interface StoredInventory extends Inventory {
  /** Left out if there is none yet. */
  readonly resourceVersion?: string;
}

export async function readInventory(kube: Kube): Promise<StoredInventory> {
  const stored = await unlessMissing(kube.get<V1ConfigMap>(`${CONFIG_MAPS}/${NAME}`));
  if (!stored) return { version: INVENTORY_VERSION, addons: [], items: [] };
  const what = `The blueprint's inventory, the ConfigMap kube-system/${NAME},`;
  let data: { version?: number } | undefined;
  try {
    data = JSON.parse(stored.data?.inventory ?? "");
    return { ...inventorySchema.parse(data), resourceVersion: stored.metadata?.resourceVersion };
  } catch {
    throw new DaytwoError(
      (data?.version ?? 0) > INVENTORY_VERSION
        ? `${what} was written by a newer daytwo. Upgrade daytwo.`
        : `${what} is damaged. Restore it, or delete it, and daytwo then removes nothing that it installed before.`,
    );
  }
}

/** It fails as `busy` if someone else has written since it was read. */
export async function writeInventory(kube: Kube, next: StoredInventory): Promise<StoredInventory> {
  const { resourceVersion, ...inventory } = next;
  const path = resourceVersion ? `${CONFIG_MAPS}/${NAME}` : CONFIG_MAPS;
  const { metadata } = await kube.send<V1ConfigMap>(resourceVersion ? "PUT" : "POST", path, {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: NAME, resourceVersion },
    data: { inventory: JSON.stringify(inventory) },
  });
  return { ...inventory, resourceVersion: metadata?.resourceVersion };
}
