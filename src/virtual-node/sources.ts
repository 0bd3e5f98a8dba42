import type { Kube } from "../kube/client.ts";
import { remembered } from "../model/maps.ts";
import { unlessMissing } from "../model/trouble.ts";

export type Data = Readonly<Record<string, string>>;
export type SourceKind = "ConfigMap" | "Secret";

/** What a ConfigMap or a Secret holds, as text. Undefined if there is none of that name. */
export type ReadSource = (kind: SourceKind, namespace: string, name: string) => Promise<Data | undefined>;

/** Reads each source once, for one look at a pod or at many. */
export function sourcesIn(kube: Kube): ReadSource {
  const known = new Map<string, Promise<Data | undefined>>();
  return (kind, namespace, name) => {
    const path = `/api/v1/namespaces/${namespace}/${kind.toLowerCase()}s/${encodeURIComponent(name)}`;
    return remembered(known, path, async () => {
      const source = await unlessMissing(kube.get<{ data?: Data }>(path));
      const text = (value: string): string => (kind === "Secret" ? Buffer.from(value, "base64").toString() : value);
      return source && Object.fromEntries(Object.entries(source.data ?? {}).map(([key, value]) => [key, text(value)]));
    });
  };
}
