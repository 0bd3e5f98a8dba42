import { z } from "zod";
import { KINDS, type Kind } from "../kinds.ts";
import type { Store } from "./store.ts";

const definitionSchema = z.object({
  spec: z.object({
    group: z.string(),
    scope: z.enum(["Namespaced", "Cluster"]),
    names: z.object({ kind: z.string(), plural: z.string(), shortNames: z.array(z.string()).default([]) }),
    versions: z.array(z.object({ name: z.string(), served: z.boolean() })),
  }),
});

/** The store tells kinds apart by name alone, so a custom one with the name of another is not served. */
function kindsDefinedBy(definition: unknown): Kind[] {
  const { spec } = definitionSchema.safeParse(definition).data ?? {};
  if (!spec || KINDS.some(({ kind }) => kind === spec.names.kind)) return [];
  const { kind, plural: resource, shortNames } = spec.names;
  return spec.versions
    .filter(({ served }) => served)
    .map(({ name }) => ({
      apiVersion: `${spec.group}/${name}`,
      kind,
      resource,
      namespaced: spec.scope === "Namespaced",
      shortNames,
    }));
}

/** Objects of a custom kind are stored, and checked against no schema. */
export const kindsIn = (store: Store): Kind[] => [
  ...KINDS,
  ...store.all("CustomResourceDefinition").flatMap(kindsDefinedBy),
];

export function establishDefinitions(store: Store): void {
  for (const definition of store.all("CustomResourceDefinition")) {
    const status = kindsDefinedBy(definition).length > 0 ? "True" : "False";
    store.put({ ...definition, status: { conditions: [{ type: "Established", status }] } });
  }
}
