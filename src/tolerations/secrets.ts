import type { Tree } from "../spec/yaml/tree.ts";
import { entryOf, type Manifest, nodesIn, textOf } from "./manifest.ts";

/** A reference to a Secret has its kind too, but no contents. */
const isSecret = (tree: Tree): boolean =>
  /^Secret(List)?$/.test(textOf(tree, "kind") ?? "") &&
  ["data", "stringData", "items"].some((key) => entryOf(tree, key));

/** The lines that hold a value of a Secret. Its annotations count, since kubectl copies the data there. */
export function secretLines({ documents, origins, locate }: Manifest): Set<number> {
  const lines = new Set<number>();
  const secrets = documents.flatMap((document) => nodesIn(document)).filter(({ node }) => isSecret(node));
  for (const { node, keys } of secrets.flatMap((secret) => nodesIn(secret.node))) {
    const range = node.kind === "scalar" && origins.get(node)?.range;
    if (!range || !keys.some((key) => /^(data|stringData|annotations)$/.test(key))) continue;
    for (let line = node.line; line <= locate(range[1] - 1).line; line++) lines.add(line);
  }
  return lines;
}
