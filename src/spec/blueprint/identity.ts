import { RECORDABLE } from "../../model/blueprint/record.ts";
import type { Place } from "../../model/place.ts";
import { bookkeeping } from "../rafay-envelope.ts";
import { type Context, here, object, type Reader, refine } from "../yaml/readers.ts";
import { each, ignored, matching } from "../yaml/values.ts";

// What Blueprint and Addon documents share.

/** It has to fit into a tag of the cluster. */
export const nameOrVersion: Reader<string> = matching(
  RECORDABLE,
  "cannot be a name or version. Use at most 256 letters, digits and _ . : / = + - @.",
);

export interface Defined {
  readonly name: string;
  readonly version: string;
  readonly place: Place;
}

/** Without a version, or with `latest`, it means the newest that the files define. */
export interface Reference {
  readonly name: string;
  readonly version?: string;
  readonly place: Place;
}

export const referenceTo = (name: string, version: string | undefined, context: Context): Reference => ({
  name,
  version: version?.toLowerCase() === "latest" ? undefined : version,
  place: here(context),
});

const unread: Record<never, never> = { ...bookkeeping, ...each("annotations labels project", ignored) };

export const headShape = {
  apiVersion: ignored,
  kind: ignored,
  status: ignored,
  metadata: refine(object({ name: nameOrVersion, ...unread }, ["name"]), ({ name }) => name),
};

/** A shape whose type names none of its keys, since they never have a value. */
export const valueless = (names: string, reader: Reader<never>): Record<never, never> => each(names, reader);

/** Keys that only Rafay's controller has a use for. */
export const rafaysOwn = (names: string): Record<never, never> => valueless(names, ignored);
