import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { isMap, merged, withoutNulls } from "../merge-patch.ts";
import type { KubeObject } from "../schemas.ts";
import { StatusError } from "../status.ts";
import { create, replace, type Write } from "./writing.ts";

// Server-side apply, in which every list is one field. A real API server merges some lists by key, such as containers.

type Path = readonly string[];

const entriesSchema = z.array(z.looseObject({ manager: z.string(), fieldsV1: z.unknown() })).default([]);
const UNOWNED =
  /^(apiVersion|kind|status|metadata\.(name|namespace|uid|resourceVersion|generation|creationTimestamp|managedFields))$/;
const isWhole = (path: Path): boolean => ["nodeSelector", "selector"].includes(path.at(-1) ?? "");

function fieldsOf(value: unknown, path: Path = []): Path[] {
  if (UNOWNED.test(path.join("."))) return [];
  if (!isMap(value) || isWhole(path)) return [path];
  return Object.entries(value).flatMap(([key, inner]) => fieldsOf(inner, [...path, key]));
}

const valueAt = (value: unknown, path: Path): unknown =>
  path.reduce((holder, key) => (isMap(holder) ? holder[key] : undefined), value);
const nested = (path: Path, leaf: unknown): unknown => path.reduceRight((inner, key) => ({ [key]: inner }), leaf);
const has = (paths: readonly Path[], path: Path): boolean => paths.some((each) => isDeepStrictEqual(each, path));

const encoded = (paths: readonly Path[]): unknown =>
  paths.reduce<unknown>(
    (all, path) =>
      merged(
        all,
        nested(
          path.map((key) => `f:${key}`),
          {},
        ),
      ),
    {},
  );

const decoded = (fields: unknown, path: Path = []): Path[] =>
  isMap(fields) && Object.keys(fields).length > 0
    ? Object.entries(fields).flatMap(([key, inner]) => decoded(inner, [...path, key.slice(2)]))
    : [path].filter(({ length }) => length > 0);

export function applied(write: Write, old: KubeObject | undefined, body: unknown): KubeObject {
  const { query } = write.target;
  const manager = query.get("fieldManager");
  if (!manager)
    throw new StatusError(
      422,
      'PatchOptions.meta.k8s.io "" is invalid: fieldManager: Required value: is required for apply patch',
    );
  const given = withoutNulls(body);
  const own = fieldsOf(given);
  const owners = entriesSchema
    .parse(valueAt(old, ["metadata", "managedFields"]))
    .map((entry) => ({ ...entry, paths: decoded(entry.fieldsV1) }));
  const others = owners.filter((owner) => owner.manager !== manager);
  const before = owners.find((owner) => owner.manager === manager)?.paths ?? [];

  // What was written in another way than by an apply has no entry, and is taken to be someone's.
  const altered = own.filter(
    (path) => valueAt(old, path) !== undefined && !isDeepStrictEqual(valueAt(old, path), valueAt(given, path)),
  );
  const causes = altered.flatMap((path) => {
    const rival =
      others.find(({ paths }) => has(paths, path))?.manager ?? (has(before, path) ? undefined : "before-first-apply");
    return rival
      ? [{ reason: "FieldManagerConflict", message: `conflict with "${rival}"`, field: `.${path.join(".")}` }]
      : [];
  });
  if (causes.length > 0 && query.get("force") !== "true") {
    const message = `Apply failed with ${causes.length} conflicts: ${causes.map((cause) => `${cause.message}: ${cause.field}`).join(", ")}`;
    throw new StatusError(409, message, { details: { causes } });
  }

  const givenUp = before.filter((path) => !has(own, path) && !others.some(({ paths }) => has(paths, path)));
  const base = [...givenUp, ...altered].reduce<unknown>((object, path) => merged(object, nested(path, null)), old);
  const managedFields = [
    ...others.map(({ paths, ...entry }) => ({
      ...entry,
      fieldsV1: encoded(paths.filter((path) => !has(altered, path))),
    })),
    { manager, operation: "Apply", apiVersion: write.kind.apiVersion, fieldsType: "FieldsV1", fieldsV1: encoded(own) },
  ];
  const next = merged(merged(base, given), { metadata: { managedFields } });
  return old ? replace(write, old, next) : create(write, next);
}
