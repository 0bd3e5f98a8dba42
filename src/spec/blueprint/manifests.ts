import { type Manifest, manifestSchema } from "../../model/blueprint/definition.ts";
import { typeOf } from "../../model/blueprint/inventory.ts";
import { kubernetesScalar } from "../../model/blueprint/scalars.ts";
import type { Problem } from "../../model/place.ts";
import { gatherProblems, isError } from "../problems.ts";
import { parseDocuments } from "../yaml/parse.ts";
import { peek, peekText, type Reporter, type Tree } from "../yaml/tree.ts";

// Manifests and values may hold secrets, so no message here quotes them.

export interface Located {
  readonly manifest: Manifest;
  readonly file: string;
  readonly line: number;
}

function dataOf(node: Tree, report: Reporter): unknown {
  if (node.kind === "list") return node.items.map((item) => dataOf(item, report));
  if (node.kind === "map") {
    return Object.fromEntries(node.entries.map(({ key, value }) => [key.text, dataOf(value, report)]));
  }
  if (node.quoted) return node.value;
  if (node.text.startsWith("{{"))
    report.error(node, "daytwo fills in no {{…}} in a manifest. Write the value, or quote it.");
  return kubernetesScalar(node.text, node.value);
}

function unlisted(tree: Tree): readonly Tree[] {
  const items = peekText(tree, "kind")?.endsWith("List") ? peek(tree, "items") : undefined;
  return items?.kind === "list" ? items.items.flatMap(unlisted) : [tree];
}

/** What a server has filled in, as in the output of `kubectl get`. An apply that states it is refused. */
const SERVER_FIELDS = ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"];

const FORMS = {
  apiVersion: /^([a-z0-9.-]+\/)?[a-z0-9]+$/,
  kind: /^[A-Za-z][A-Za-z0-9-]*$/,
  "metadata.name": /^(?!\.\.?$)[^/%\p{Cc}]{1,253}$/u,
  "metadata.namespace": /^[a-z0-9-]{1,63}$/,
};

function manifestOf(tree: Tree, report: Reporter): Manifest | undefined {
  const wrong = (path: readonly string[], message: string): undefined =>
    void report.error(peek(tree, ...path) ?? tree, `${path.join(".")} ${message}`);
  const { data, error } = manifestSchema.safeParse(dataOf(tree, report));
  if (!data) {
    const path = error.issues[0]?.path.map(String) ?? [];
    if (path.length === 0) return void report.error(tree, "A manifest is a map with apiVersion, kind and metadata.");
    if (!peek(tree, ...path)) return wrong(path, "is missing. Add it.");
    return wrong(path, "has the wrong form. Check its spelling and indentation, and quote it if it is meant as text.");
  }
  for (const [field, form] of Object.entries(FORMS)) {
    const written = peekText(tree, ...field.split("."));
    if (!(written === undefined ? field === "metadata.namespace" : form.test(written))) {
      return wrong(field.split("."), "is not one that Kubernetes takes. Correct it.");
    }
  }
  for (const field of data.kind === "Secret" || data.kind === "ConfigMap" ? ["data", "stringData"] : []) {
    if (data[field] && peek(tree, field)?.kind !== "map") return wrong([field], "has to be a map of keys to text.");
    const [key] =
      Object.entries(data[field] ?? {}).find(([, value]) => value !== null && typeof value !== "string") ?? [];
    if (key !== undefined) return wrong([field, key], "has to be text. Quote it.");
  }
  const { status: _, ...manifest } = data;
  for (const field of SERVER_FIELDS) delete manifest.metadata[field];
  return typeOf(manifest) === "/Secret" ? withEncodedData(manifest) : manifest;
}

/** Server-side apply does not follow `stringData` into `data`: it would miss a conflict, and keep a key that is dropped. */
function withEncodedData({ stringData, ...secret }: Manifest): Manifest {
  if (!stringData) return secret;
  const encoded = Object.entries(stringData).map(([key, value]) => [key, Buffer.from(value ?? "").toString("base64")]);
  return { ...secret, data: { ...(secret.data ?? {}), ...Object.fromEntries(encoded) } };
}

export function readManifests(file: string, text: string): { objects: Located[]; errors: Problem[] } {
  const { result = [], problems } = gatherProblems(file, (report) =>
    parseDocuments(text, report, true)
      .flatMap(unlisted)
      .flatMap((tree) => {
        const manifest = manifestOf(tree, report);
        return manifest ? [{ manifest, file, line: tree.line }] : [];
      }),
  );
  return { objects: result, errors: problems.filter(isError) };
}

export function errorsInValues(file: string, text: string): Problem[] {
  const { problems } = gatherProblems(file, (report) => {
    for (const tree of parseDocuments(text, report, true)) {
      if (tree.kind !== "map") report.error(tree, "A chart's values are a map of keys to values. Check the file.");
    }
  });
  return problems.filter(isError);
}
