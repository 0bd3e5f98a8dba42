import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { TextMap } from "../desired.ts";
import { canonical } from "../digest.ts";
import { ANYWHERE, isSamePlacement, type Placement, placementSchema } from "./placement.ts";

// What the cluster's tags say of its blueprint. It is enough to tell that there is nothing to do, without Kubernetes.

const NAME_TAG = "daytwo.io/blueprint";
const VERSION_TAG = `${NAME_TAG}-version`;
export const DIGEST_TAG = `${NAME_TAG}-digest`;
const PLACEMENT_TAG = `${NAME_TAG}-placement-`;
/** A packed placement starts with the version of its format. */
const FORMAT = "v1:";
const MAX_VALUE_LENGTH = 256;

/** In place of the digest from the start of a sync to its end, so that going back to the old version is a change too. */
export const UNFINISHED = "unfinished";
/** The same, for the first sync of a blueprint that Rafay installed. */
export const TAKING_OVER = `${UNFINISHED}-takeover`;

/** What EKS takes as the value of a tag. */
export const RECORDABLE = /^[\p{L}\p{N}_.:/=+\-@ ]{1,256}$/u;

export interface BlueprintRecord {
  readonly name?: string;
  readonly version?: string;
  /** Of the add-ons. It is there only if daytwo installed them. */
  readonly digest?: string;
  /** Undefined if its tags are damaged, or of a later format. */
  readonly placement?: Placement;
}

export const isBlueprintTag = (key: string): boolean => key === NAME_TAG || key.startsWith(`${NAME_TAG}-`);

function placementIn(tags: TextMap): Placement | undefined {
  let packed = "";
  for (let part = 1; tags[PLACEMENT_TAG + part]; part++) packed += tags[PLACEMENT_TAG + part];
  if (!packed) return ANYWHERE;
  if (!packed.startsWith(FORMAT)) return undefined;
  try {
    return placementSchema.parse(
      JSON.parse(inflateRawSync(Buffer.from(packed.slice(FORMAT.length), "base64")).toString()),
    );
  } catch {
    return undefined;
  }
}

/** An empty tag counts as none, so that one call can both set and clear. */
export const recordIn = (tags: TextMap): BlueprintRecord => ({
  name: tags[NAME_TAG] || undefined,
  version: tags[VERSION_TAG] || undefined,
  digest: tags[DIGEST_TAG] || undefined,
  placement: placementIn(tags),
});

/** A tag holds neither JSON's punctuation nor more than 256 characters, so a placement is packed and split. */
export function tagsOf({ name, version, digest, placement = ANYWHERE }: BlueprintRecord): TextMap {
  const packed = isSamePlacement(placement, ANYWHERE)
    ? ""
    : FORMAT + deflateRawSync(canonical(placement)).toString("base64");
  const parts = packed.match(new RegExp(`.{1,${MAX_VALUE_LENGTH}}`, "g")) ?? [];
  const tags = [
    ...Object.entries({ [NAME_TAG]: name, [VERSION_TAG]: version, [DIGEST_TAG]: digest }),
    ...parts.map((part, index) => [PLACEMENT_TAG + (index + 1), part]),
  ];
  return Object.fromEntries(tags.filter(([, value]) => value));
}
