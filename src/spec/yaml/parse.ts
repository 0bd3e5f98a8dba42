import { Composer, CST, isAlias, isMap, isScalar, Lexer, LineCounter, type ParsedNode, Parser } from "yaml";
import { MAX_FILE_BYTES } from "../input.ts";
import { slipInLine } from "./slips.ts";
import type { Entry, Position, Reporter, Scalar, Tree } from "./tree.ts";

const MAX_DEPTH = 64;
/** The parser holds several hundred bytes for each token. The largest cluster that EKS allows needs a few thousand. */
const MAX_TOKENS = 500_000;
/** What a node weighs besides its text, so that aliases of empty lists count too. */
const NODE_BYTES = 16;
/** One slip derails the parser, so later syntax errors are mostly its echoes. */
const MAX_SYNTAX_ERRORS = 5;

class LimitPassed extends Error {
  readonly at: Position;
  constructor(at: Position, message: string) {
    super(message);
    this.at = at;
  }
}
const tooDeep = (at: Position): LimitPassed =>
  new LimitPassed(at, `This is nested deeper than the limit of ${MAX_DEPTH} levels. Flatten it.`);

/** The documents of a YAML or JSON text that are neither empty nor broken. */
export function parseDocuments(original: string, report: Reporter): Tree[] {
  const text = original.replace(/\r\n?/g, "\n");
  const lines = new LineCounter();
  const locate = (offset: number): Position => {
    const { line, col } = lines.linePos(offset);
    return { line, column: col };
  };
  const lineText = (line: number): string => text.slice(lines.lineStarts[line - 1], lines.lineStarts[line]).trimEnd();

  try {
    const build = treeBuilder(locate, report);
    // The library's own search for repeated keys takes quadratic time, so the tree builder does it.
    const documents = new Composer({ uniqueKeys: false }).compose(boundedTokens(text, lines, locate), true);
    return [...documents].flatMap(({ errors, contents }) => {
      const firstOnEachLine = new Map(errors.toReversed().map((error) => [locate(error.pos[0]).line, error]));
      for (const [line, error] of [...firstOnEachLine].reverse().slice(0, MAX_SYNTAX_ERRORS)) {
        const hint = slipInLine(lineText(line).slice(0, 1000)) ?? "Check the indentation and quotes around this line.";
        report.error(locate(error.pos[0]), `This is not valid YAML or JSON: ${error.message.slice(0, 200)}. ${hint}`);
      }
      const tree = errors.length === 0 && contents ? build(contents) : undefined;
      return !tree || (tree.kind === "scalar" && tree.text === "") ? [] : [tree];
    });
  } catch (error) {
    if (!(error instanceof LimitPassed)) throw error;
    report.error(error.at, error.message);
    return [];
  }
}

/** Parses token by token, so that a text past a limit is refused before it has filled the memory or the stack. */
function* boundedTokens(text: string, lines: LineCounter, locate: (offset: number) => Position): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_DEPTH + 2) throw tooDeep(locate(parser.offset));
    if (lexeme !== CST.SCALAR && ++count > MAX_TOKENS) {
      const limit = `the limit of ${MAX_TOKENS.toLocaleString("en")} YAML tokens`;
      throw new LimitPassed(locate(parser.offset), `The file passes ${limit} here. Split it.`);
    }
  }
  yield* parser.end();
}

function treeBuilder(locate: (offset: number) => Position, report: Reporter): (document: ParsedNode) => Tree {
  const anchors = new Map<string, { tree: Tree; bytes: number; height: number }>();
  let bytes = 0;
  let aliasedBytes = 0;
  let deepest = 0;

  const nothing = (at: Position): Scalar => ({ ...at, kind: "scalar", text: "", value: null, quoted: false });

  function build(node: ParsedNode, depth: number): Tree {
    const at = locate(node.range[0]);
    if (isAlias(node)) return expand(node.source, at, depth);

    const [bytesBefore, deepestBefore] = [bytes, deepest];
    deepest = depth;
    bytes += NODE_BYTES;
    if (node.tag?.startsWith("!")) report.error(at, `The tag ${node.tag} means nothing here. Write the value itself.`);
    const tree = contentOf(node, at, depth + 1);
    if (node.anchor) anchors.set(node.anchor, { tree, bytes: bytes - bytesBefore, height: deepest - depth });
    deepest = Math.max(deepest, deepestBefore);
    return tree;
  }

  function expand(name: string, at: Position, depth: number): Tree {
    const anchor = anchors.get(name);
    if (!anchor) {
      report.error(at, `The alias *${name} has no anchor &${name} before it. Define it, or quote the value.`);
      return nothing(at);
    }
    bytes += anchor.bytes;
    aliasedBytes += anchor.bytes;
    deepest = Math.max(deepest, depth + anchor.height);
    if (deepest > MAX_DEPTH) throw tooDeep(at);
    if (aliasedBytes > MAX_FILE_BYTES) throw new LimitPassed(at, "Aliases expand past the limit of 5 MB. Use fewer.");
    return anchor.tree;
  }

  function contentOf(
    node: Exclude<ParsedNode, { source: string; resolve: unknown }>,
    at: Position,
    depth: number,
  ): Tree {
    if (isScalar(node)) {
      if (node.value === null) return nothing(at);
      bytes += node.source.length;
      return { ...at, kind: "scalar", text: node.source, value: node.value, quoted: node.type !== "PLAIN" };
    }
    if (!isMap(node)) return { ...at, kind: "list", items: node.items.map((item) => build(item, depth)) };

    const own = new Map<string, Entry>();
    const merged = new Map<string, Entry>();
    for (const pair of node.items) {
      const key = build(pair.key, depth);
      const value = pair.value ? build(pair.value, depth) : nothing(key);
      if (key.kind !== "scalar") return templateOrError(key, at);
      const earlier = own.get(key.text);
      if (key.text === "<<" && !key.quoted) merge(value, merged);
      else if (earlier) report.error(key, `${key.text} is also given on line ${earlier.key.line}. Keep only one.`);
      else own.set(key.text, { key, value });
    }
    return { ...at, kind: "map", entries: [...new Map([...merged, ...own]).values()] };
  }

  function merge(value: Tree, into: Map<string, Entry>): void {
    for (const source of value.kind === "list" ? value.items : [value]) {
      if (source.kind !== "map") report.error(source, "Only maps can be merged with <<. Point it at a map.");
      else for (const entry of source.entries) if (!into.has(entry.key.text)) into.set(entry.key.text, entry);
    }
  }

  /** YAML reads an unquoted `{{ name }}` as a map whose key is a map. */
  function templateOrError(key: Tree, at: Position): Scalar {
    const name = key.kind === "map" ? key.entries[0]?.key.text : undefined;
    if (name !== undefined) return { ...at, kind: "scalar", text: `{{${name}}}`, value: `{{${name}}}`, quoted: false };
    report.error(key, "A key has to be text. Check the brackets on this line.");
    return nothing(at);
  }

  return (document) => {
    anchors.clear();
    return build(document, 0);
  };
}
