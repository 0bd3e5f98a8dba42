import type { Origins } from "../spec/yaml/build.ts";
import { type Lines, linesOf } from "../spec/yaml/lines.ts";
import { parseDocuments } from "../spec/yaml/parse.ts";
import type { Entry, Position, Tree } from "../spec/yaml/tree.ts";

export interface Remark {
  readonly at: Position;
  readonly severity: "error" | "warning";
  readonly message: string;
}

/** Offsets into `Manifest.text`, where there is no byte order mark and each line ends in `\n`. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Edit extends Span {
  readonly text: string;
}

/** A YAML or JSON file, with both what it means and how it is written. */
export interface Manifest extends Lines {
  readonly original: string;
  readonly documents: readonly Tree[];
  readonly origins: Origins;
  readonly errors: readonly Remark[];
}

export function parseManifest(original: string): Manifest {
  const lines = linesOf(original.replace(/^\uFEFF/, ""));
  const origins: Origins = new Map();
  const errors: Remark[] = [];
  const error = (at: Position, message: string): void => void errors.push({ at, severity: "error", message });
  const documents = parseDocuments(lines.text, { error, warn: () => undefined }, true, origins);
  return { ...lines, original, documents, origins, errors };
}

/** Unlike `peek`, it minds the letter case, as Kubernetes does. */
export const entryOf = (tree: Tree, name: string): Entry | undefined =>
  tree.kind === "map" ? tree.entries.find(({ key }) => key.text === name) : undefined;

export function textOf(tree: Tree, name: string): string | undefined {
  const value = entryOf(tree, name)?.value;
  return value?.kind === "scalar" ? value.text : undefined;
}

export interface Reached {
  readonly node: Tree;
  /** The keys that lead to it. */
  readonly keys: readonly string[];
}

/** A tree and all within it, down to where `stopsAt` says. */
export function nodesIn(tree: Tree, stopsAt?: (keys: readonly string[]) => boolean): Reached[] {
  const reached: Reached[] = [];
  function visit(node: Tree, keys: readonly string[]): void {
    reached.push({ node, keys });
    if (stopsAt?.(keys)) return;
    if (node.kind === "list") for (const item of node.items) visit(item, keys);
    if (node.kind === "map") for (const { key, value } of node.entries) visit(value, [...keys, key.text]);
  }
  visit(tree, []);
  return reached;
}

/** The original with some edits. A new line ends as the one before it does. */
export function edited({ original, locate }: Manifest, edits: readonly Edit[]): string {
  const endings = [...original.matchAll(/\r\n?|\n/g)];
  const starts = [original.startsWith("\uFEFF") ? 1 : 0, ...endings.map((ending) => ending.index + ending[0].length)];
  const offsetOf = ({ line, column }: Position): number => (starts[line - 1] ?? 0) + column - 1;
  let [result, copied] = ["", 0];
  for (const { start, end, text } of [...edits].sort((a, b) => a.start - b.start || a.end - b.end)) {
    const from = locate(start);
    const ending = (endings[from.line - 1] ?? endings.at(-1))?.[0] ?? "\n";
    result += original.slice(copied, offsetOf(from)) + text.replaceAll("\n", ending);
    copied = offsetOf(locate(end));
  }
  return result + original.slice(copied);
}
