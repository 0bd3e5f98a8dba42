import type { Kind } from "../kinds.ts";
import { isMap } from "../merge-patch.ts";
import type { KubeObject } from "../schemas.ts";
import { StatusError } from "../status.ts";
import type { Target } from "../target.ts";
import { meetsAll, parseSelector } from "./selectors.ts";
import { keyOf, type Store } from "./store.ts";

const FIELDS = ["metadata.name", "metadata.namespace"];
const POD_FIELDS = [...FIELDS, "spec.nodeName", "status.phase"];

function fieldOf(item: KubeObject, path: string): string {
  const [part = "", name = ""] = path.split(".");
  const holder = item[part];
  return String((isMap(holder) && holder[name]) || "");
}

/** A server may send fewer than the `limit`, but without one it must send everything. */
export function listPage(store: Store, kind: Kind, { namespace, query }: Target, maxPageSize: number): object {
  const labels = parseSelector(query.get("labelSelector"));
  const fields = parseSelector(query.get("fieldSelector"));
  const unknown = fields.find(({ key }) => !(kind.kind === "Pod" ? POD_FIELDS : FIELDS).includes(key));
  if (unknown) throw new StatusError(400, `field label not supported: ${unknown.key}`);
  const limit = Number(query.get("limit"));
  if (!Number.isInteger(limit)) throw new StatusError(400, "limit must be a whole number");
  const token = query.get("continue");
  const [issuer, after = ""] = token ? Buffer.from(token, "base64url").toString().split(" ") : [kind.kind];
  if (issuer !== kind.kind) throw new StatusError(400, "continue key is not valid");

  const found = store
    .all(kind.kind)
    .filter(({ metadata }) => (!namespace || metadata.namespace === namespace) && keyOf(metadata) > after)
    .filter(({ metadata }) => meetsAll(metadata.labels, labels))
    .filter((item) => meetsAll(Object.fromEntries(fields.map(({ key }) => [key, fieldOf(item, key)])), fields))
    .sort((a, b) => (keyOf(a.metadata) < keyOf(b.metadata) ? -1 : 1));
  const page = limit > 0 ? found.slice(0, Math.min(limit, maxPageSize)) : found;
  const last = page.length < found.length ? page.at(-1) : undefined;
  return {
    apiVersion: kind.apiVersion,
    kind: `${kind.kind}List`,
    metadata: {
      resourceVersion: String(store.version),
      continue: last && Buffer.from(`${kind.kind} ${keyOf(last.metadata)}`).toString("base64url"),
    },
    // As in a real list, the items do not repeat their kind.
    items: page.map(({ apiVersion: _, kind: __, ...item }) => item),
  };
}
