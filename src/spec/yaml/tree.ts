// YAML as daytwo needs it: every scalar keeps the text that was typed, every node its position, and aliases and merge
// keys are already resolved.

export interface Position {
  readonly line: number;
  readonly column: number;
}

export interface Scalar extends Position {
  readonly kind: "scalar";
  /** `1.30` stays `1.30` here. Empty for null. */
  readonly text: string;
  /** What YAML makes of the text. */
  readonly value: unknown;
  readonly quoted: boolean;
}

export interface List extends Position {
  readonly kind: "list";
  readonly items: readonly Tree[];
}

export interface Entry {
  readonly key: Scalar;
  readonly value: Tree;
}

export interface Mapping extends Position {
  readonly kind: "map";
  readonly entries: readonly Entry[];
}

export type Tree = Scalar | List | Mapping;

export interface Reporter {
  error(at: Position, message: string): void;
  warn(at: Position, message: string): void;
}

/** The value at a path of keys in any letter case, to tell what a document is before reading it. */
export function peek(tree: Tree | undefined, ...path: string[]): Tree | undefined {
  return path.reduce<Tree | undefined>(
    (node, name) =>
      node?.kind === "map"
        ? node.entries.find(({ key }) => key.text.toLowerCase() === name.toLowerCase())?.value
        : undefined,
    tree,
  );
}

export function peekText(tree: Tree, ...path: string[]): string | undefined {
  const node = peek(tree, ...path);
  return node?.kind === "scalar" && node.text !== "" ? node.text : undefined;
}

export const isBlank = (node: Tree): boolean => node.kind === "scalar" && node.text === "";
