import { type CST, isCollection, isPair, isSeq, type ParsedNode, type YAMLMap, type YAMLSeq } from "yaml";
import type { Edit, Span } from "./manifest.ts";

// Where the members of a list or a map stand in a text, and how to add and remove one without moving the rest.

export type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;
export type Pair = YAMLMap.Parsed["items"][number];

/** An item from its dash, or a key with its value. */
export interface Member extends Span {
  /** Of the comma before it, between brackets. */
  readonly comma?: number;
}

const lineStart = (text: string, offset: number): number => text.lastIndexOf("\n", offset - 1) + 1;

function lineEnd(text: string, offset: number): number {
  const end = text.indexOf("\n", offset);
  return end < 0 ? text.length : end;
}

/** The white space before an offset, if its line has nothing else there. */
function indentAt(text: string, offset: number): string | undefined {
  let start = offset;
  while (text[start - 1] === " " || text[start - 1] === "\t") start--;
  return start === 0 || text[start - 1] === "\n" ? text.slice(start, offset) : undefined;
}

/** A line break that leads to the column of an offset. */
export const breakTo = (text: string, offset: number): string => `\n${" ".repeat(offset - lineStart(text, offset))}`;

/** Where its last value ends. The parser's own end takes in comments and line breaks. */
function endOf(text: string, node: ParsedNode | Pair): number {
  if (isPair(node)) return endOf(text, node.value ?? node.key);
  const last = isCollection(node) && !node.flow && node.items.at(-1);
  if (last) return endOf(text, last);
  let end = node.range[1];
  while (/\s/.test(text[end - 1] ?? "")) end--;
  return end;
}

export function membersOf(text: string, collection: Collection): Member[] {
  const tokens: readonly CST.CollectionItem[] = collection.srcToken?.items ?? [];
  return collection.items.map((item, index) => {
    const before = tokens[index]?.start ?? [];
    const opener = before.find(({ type }) => /^(seq-item-ind|explicit-key-ind|anchor|tag)$/.test(type));
    return {
      start: opener?.offset ?? (isPair(item) ? item.key : item).range[0],
      end: endOf(text, item),
      comma: before.find(({ type }) => type === "comma")?.offset,
    };
  });
}

/** What would come between a member and the next one. `space` follows a comma within a line. */
export function separatorAfter(text: string, { flow }: Collection, { start }: Member, space: string): string {
  if (!flow) return breakTo(text, start);
  const indent = indentAt(text, start);
  return indent === undefined ? `,${space}` : `,\n${indent}`;
}

/** Adds a member after another. In block style, a comment stays on its line. */
export function insertion(text: string, collection: Collection, after: Member, added: string, space: string): Edit {
  const at = collection.flow ? after.end : lineEnd(text, after.end);
  return { start: at, end: at, text: separatorAfter(text, collection, after, space) + added };
}

const cut = (start: number, end: number): Edit => ({ start, end, text: "" });

/** Removes some members, though never all. */
export function removals(text: string, collection: Collection, indexes: ReadonlySet<number>): Edit[] {
  const members = membersOf(text, collection);
  const firstKept = members.findIndex((_, index) => !indexes.has(index));
  const isCommented = (from: number, to: number): boolean => text.slice(from, to).includes("#");
  return members.flatMap(({ start, end, comma }, index) => {
    if (!indexes.has(index)) return [];
    if (!collection.flow && (isSeq(collection) || indentAt(text, start) !== undefined)) {
      return [cut(lineStart(text, start) - 1, lineEnd(text, end))];
    }
    // It takes along what parts it from a neighbour, except for a comment.
    const [previous, next] = [members[index - 1], members[index + 1]];
    const [from, to, parting] =
      index > firstKept ? [previous?.end ?? start, end, comma] : [start, next?.start ?? end, next?.comma];
    if (!isCommented(from, start) && !isCommented(end, to)) return [cut(from, to)];
    return parting === undefined ? [cut(start, end)] : [cut(start, end), cut(parting, parting + 1)];
  });
}
