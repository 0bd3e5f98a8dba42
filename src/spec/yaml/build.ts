import { type Alias, isAlias, isMap, isScalar, type ParsedNode, type YAMLMap } from "yaml";
import { LimitPassed, MAX_ALIASED_BYTES, MAX_DEPTH, tooDeep } from "./limits.ts";
import type { Lines } from "./lines.ts";
import { type Entry, isBlank, type Position, type Reporter, type Scalar, type Tree } from "./tree.ts";

/** What a node weighs besides its text, so that aliases of empty lists count too. */
const NODE_BYTES = 16;
/** Under these, what looks like an alias or a tag may be a password that starts with `*` or `!`. */
const HOLDS_SECRETS = /^(credentials|configurationValues|settings|proxy.*|.*BootstrapCommands?)$/i;

function scalarAt({ line, column }: Position, text = "", value: unknown = null, quoted = false): Scalar {
  return { kind: "scalar", line, column, text, value, quoted };
}

/** The syntax that each tree was built from, for editing it. Its offsets are into `Lines.text`. */
export type Origins = Map<Tree, Exclude<ParsedNode, Alias>>;

/** Turns the documents of one text into trees. Together they have one allowance for aliases. */
export function treeBuilder(
  { locate }: Lines,
  report: Reporter,
  origins?: Origins,
): (document: ParsedNode, secret: boolean) => Tree {
  const anchors = new Map<string, { tree: Tree; bytes: number; height: number }>();
  let bytes = 0;
  let aliasedBytes = 0;
  let deepest = 0;

  function build(node: ParsedNode, depth: number, secret: boolean): Tree {
    const at = locate(node.range[0]);
    if (isAlias(node)) return expand(node.source, at, depth, secret);
    if (depth > MAX_DEPTH) throw tooDeep(at);

    const bytesBefore = bytes;
    const deepestBefore = deepest;
    deepest = depth;
    bytes += NODE_BYTES;
    if (node.tag?.startsWith("!")) {
      const tag = secret ? "A tag, which starts with !," : `The tag ${node.tag}`;
      report.error(at, `${tag} means nothing here. Write the value itself, or quote it.`);
    }
    const tree = contentOf(node, at, depth + 1, secret);
    origins?.set(tree, node);
    if (node.anchor) anchors.set(node.anchor, { tree, bytes: bytes - bytesBefore, height: deepest - depth });
    deepest = Math.max(deepest, deepestBefore);
    return tree;
  }

  function expand(name: string, at: Position, depth: number, secret: boolean): Tree {
    const anchor = anchors.get(name);
    if (!anchor) {
      const alias = secret ? "An alias, which starts with *," : `The alias *${name}`;
      report.error(at, `${alias} has no anchor before it. Define one with &, or quote the value.`);
      return scalarAt(at);
    }
    bytes += anchor.bytes;
    aliasedBytes += anchor.bytes;
    deepest = Math.max(deepest, depth + anchor.height);
    if (deepest > MAX_DEPTH) throw tooDeep(at);
    if (aliasedBytes > MAX_ALIASED_BYTES) {
      throw new LimitPassed(at, "Aliases expand past the limit of 5 MB. Use fewer.");
    }
    return anchor.tree;
  }

  function contentOf(node: Exclude<ParsedNode, Alias>, at: Position, depth: number, secret: boolean): Tree {
    if (isMap(node)) return mapOf(node, at, depth, secret);
    if (!isScalar(node)) {
      const items = node.items.map((item) => build(item, depth, secret));
      return { kind: "list", line: at.line, column: at.column, items };
    }
    if (node.value === null) return scalarAt(at);
    bytes += node.source.length;
    return scalarAt(at, node.source, node.value, node.type !== "PLAIN" || node.tag !== undefined);
  }

  function mapOf(node: YAMLMap.Parsed, at: Position, depth: number, secret: boolean): Tree {
    const own = new Map<string, Entry>();
    const merged = new Map<string, Entry>();
    for (const pair of node.items) {
      const key = build(pair.key, depth, secret);
      if (key.kind !== "scalar") return templateOrError(key, at, node.items.length);
      const value = pair.value ? build(pair.value, depth, secret || HOLDS_SECRETS.test(key.text)) : scalarAt(key);
      const earlier = own.get(key.text);
      if (key.text === "<<" && !key.quoted) merge(value, merged);
      else if (earlier) reportRepeat({ key, value }, earlier, secret);
      else own.set(key.text, { key, value });
    }
    const entries = merged.size > 0 ? new Map([...merged, ...own]) : own;
    return { kind: "map", line: at.line, column: at.column, entries: [...entries.values()] };
  }

  function reportRepeat({ key, value }: Entry, earlier: Entry, secret: boolean): void {
    const agree = value.kind === "scalar" && earlier.value.kind === "scalar" && value.text === earlier.value.text;
    const message = `${secret ? "This key" : key.text} is also given on line ${earlier.key.line}. Keep only one.`;
    report[agree ? "warn" : "error"](key, message);
  }

  function merge(value: Tree, into: Map<string, Entry>): void {
    for (const source of value.kind === "list" ? value.items : [value]) {
      if (source.kind !== "map") report.error(source, "Only maps can be merged with <<. Point it at a map.");
      else for (const entry of source.entries) if (!into.has(entry.key.text)) into.set(entry.key.text, entry);
    }
  }

  /** YAML reads an unquoted `{{ name }}` as a map whose one key is a map. */
  function templateOrError(key: Tree, at: Position, size: number): Scalar {
    const [inner, another] = key.kind === "map" && size === 1 ? key.entries : [];
    const template = inner && !another && isBlank(inner.value) && `{{${inner.key.text}}}`;
    if (template) return scalarAt(at, template, template);
    report.error(key, "A key has to be text. Check the brackets on this line.");
    return scalarAt(at);
  }

  return (document, secret) => {
    anchors.clear();
    return build(document, 0, secret);
  };
}
