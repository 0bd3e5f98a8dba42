import { gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import { type BundledAddon, bundledAddonSchema } from "../../model/blueprint/definition.ts";
import { placementSchema } from "../../model/blueprint/placement.ts";
import { textMapSchema } from "../../model/node-change.ts";

/** Compressed. Once it is encoded and sealed, a saved plan with it is still within the limit for a file. */
export const MAX_BUNDLE_BYTES = 2.5 * 1024 * 1024;

export const syncInput = z.object({
  /** The cluster's blueprint tags, once it is done. */
  tags: textMapSchema,
  /** Left out if there is only a name to record. */
  sync: z
    .object({
      /** The add-ons, packed. */
      bundle: z.string(),
      placement: placementSchema,
      /** Whether the cluster has this blueprint from Rafay, so that what is there under its names is its own. */
      takeOver: z.boolean(),
    })
    .optional(),
});
export type SyncInput = z.infer<typeof syncInput>;

export const pack = (addons: readonly BundledAddon[]): Buffer => gzipSync(JSON.stringify(addons));

export const unpack = (bundle: string): BundledAddon[] =>
  z.array(bundledAddonSchema).parse(JSON.parse(gunzipSync(Buffer.from(bundle, "base64")).toString()));
