import { z } from "zod";
import { canonical } from "../../../model/digest.ts";
import { MERGE_PATCH, STRATEGIC_PATCH } from "../api.ts";
import { type Kind, schemaOf } from "../kinds.ts";
import { isMap, merged, withoutNulls } from "../merge-patch.ts";
import { daemonSetSchema, type KubeObject, podSchema } from "../schemas.ts";
import { conflict, notFound, StatusError } from "../status.ts";
import type { Target } from "../target.ts";
import { addNamespace, admitted } from "./admission.ts";
import { selects } from "./selectors.ts";
import type { Store } from "./store.ts";

/** One request to change something. */
export interface Write {
  readonly store: Store;
  readonly kind: Kind;
  readonly target: Target;
}

const identity = z.object({ uid: z.string().optional(), resourceVersion: z.string().optional() });
const deleteOptions = z.object({ preconditions: identity.optional(), propagationPolicy: z.string().optional() });
const selecting = z.object({ spec: z.object(daemonSetSchema.shape.spec.shape) });

function invalid({ kind }: Kind, name: unknown, field: string, message: string): StatusError {
  const details = { name, kind, causes: [{ reason: "FieldValueInvalid", field, message }] };
  return new StatusError(422, `${kind} "${name}" is invalid: ${field}: ${message}`, { details });
}

function validated({ store, kind, target }: Write, body: unknown): KubeObject {
  const given = withoutNulls(body);
  if (!isMap(given) || !isMap(given.metadata)) throw new StatusError(400, "the body must be an object with metadata");
  const { generateName, name = generateName && `${generateName}${store.suffix()}` } = given.metadata;
  const { apiVersion = kind.apiVersion, kind: written = kind.kind } = given;
  if (apiVersion !== kind.apiVersion || written !== kind.kind) {
    throw new StatusError(400, `${written} in version "${apiVersion}" cannot be handled as a ${kind.kind}`);
  }
  const { namespace } = target;
  if ((target.name ?? name) !== name || (namespace && (given.metadata.namespace ?? namespace) !== namespace)) {
    throw new StatusError(400, "the name and namespace of the object do not match those on the URL");
  }
  const metadata = { ...given.metadata, name, namespace };
  const { data, error } = schemaOf(kind.kind).safeParse({ ...given, apiVersion, kind: written, metadata });
  if (!data) throw invalid(kind, name, error.issues[0]?.path.join(".") ?? "", error.issues[0]?.message ?? "");
  const spec = apiVersion === "apps/v1" ? selecting.parse(data).spec : undefined;
  if (spec && !selects(spec.selector, spec.template.metadata.labels)) {
    throw invalid(kind, name, "spec.template.metadata.labels", "`selector` does not match template `labels`");
  }
  return data;
}

function checkIdentity(
  { kind }: Write,
  { metadata }: KubeObject,
  { uid, resourceVersion }: z.output<typeof identity> = {},
): void {
  if (uid && uid !== metadata.uid) {
    const why = `Precondition failed: UID in precondition: ${uid}, UID in object meta: ${metadata.uid}`;
    throw conflict(kind.resource, metadata.name, why);
  }
  if (resourceVersion && resourceVersion !== metadata.resourceVersion) {
    const why = "the object has been modified; please apply your changes to the latest version and try again";
    throw conflict(kind.resource, metadata.name, why);
  }
}

export function create(write: Write, body: unknown): KubeObject {
  const { store, kind, target } = write;
  // Only a Node is believed about its own status.
  const item = validated(write, kind.kind === "Node" ? body : merged(body, { status: null }));
  const { namespace, name } = item.metadata;
  if (namespace && !store.get("Namespace", undefined, namespace)) throw notFound("namespaces", namespace);
  if (store.get(kind.kind, namespace, name)) {
    const details = { name, kind: kind.resource };
    throw new StatusError(409, `${kind.resource} "${name}" already exists`, { reason: "AlreadyExists", details });
  }
  if (target.dryRun) return item;
  if (kind.kind === "Namespace") return addNamespace(store, item);
  return store.put(kind.kind === "Pod" ? admitted(store, podSchema.parse(item)) : item);
}

export function replace(write: Write, old: KubeObject, body: unknown): KubeObject {
  const item = { ...validated(write, body), status: old.status };
  checkIdentity(write, old, item.metadata);
  const fixed = write.kind.kind === "Job" ? "template" : write.kind.apiVersion === "apps/v1" ? "selector" : undefined;
  const [before, after] = [old, item].map(({ spec }: KubeObject) => canonical(fixed && isMap(spec) && spec[fixed]));
  if (before !== after) throw invalid(write.kind, old.metadata.name, `spec.${fixed}`, "field is immutable");
  return write.target.dryRun ? item : write.store.put(item);
}

/** A strategic merge patch is taken as a plain one, so its lists replace. */
export function patched(old: object, patch: unknown, contentType: string): unknown {
  if (contentType !== MERGE_PATCH && contentType !== STRATEGIC_PATCH) {
    throw new StatusError(415, `the in-memory Kubernetes takes only ${MERGE_PATCH} and ${STRATEGIC_PATCH}`);
  }
  if (
    contentType === STRATEGIC_PATCH &&
    /[{,]"\$(patch|retainKeys|setElementOrder|deleteFrom)/.test(JSON.stringify(patch))
  ) {
    throw new StatusError(400, "the in-memory Kubernetes cannot merge lists; use kubectl replace, or a merge patch");
  }
  return merged(old, patch);
}

/** `mayGo` throws if the object must stay. */
export function remove(write: Write, item: KubeObject, options: unknown, mayGo?: () => void): void {
  const { data } = deleteOptions.safeParse(withoutNulls(options) ?? {});
  if (!data) throw new StatusError(400, "the DeleteOptions are not valid");
  if (data.propagationPolicy === "Orphan") throw new StatusError(400, "the in-memory Kubernetes cannot orphan objects");
  mayGo?.();
  checkIdentity(write, item, data.preconditions);
  if (!write.target.dryRun) write.store.remove(item);
}
