import { isAlias, isMap, isScalar, isSeq } from "yaml";
import type { Entry, List, Mapping, Tree } from "../spec/yaml/tree.ts";
import { insertion, membersOf, type Pair, removals } from "./layout.ts";
import { type Edit, entryOf, type Manifest, textOf } from "./manifest.ts";
import { indexOfKey, newItem, quoteOf, type Style, styleOf } from "./style.ts";
import type { Change, Survey } from "./survey.ts";
import { NEW_TOLERATION, SECONDS } from "./taints.ts";

// Nothing here refuses. A form that it cannot edit comes out unchanged or wrong, and `verify.ts` finds either.

export interface Editing {
  readonly edits: readonly Edit[];
  /** The old tolerations that are rewritten, and the maps from which `<<` gives them their key. */
  readonly rewritten: ReadonlySet<Tree>;
}

export function editsFor(manifest: Manifest, changes: Survey["changes"]): Editing {
  // An anchor is built before what merges it.
  const owners = new Map<Entry | undefined, Mapping>();
  for (const tree of manifest.origins.keys()) {
    const key = entryOf(tree, "key");
    if (tree.kind === "map" && key && !owners.has(key)) owners.set(key, tree);
  }
  const ownerOf = (old: Mapping): Mapping => owners.get(entryOf(old, "key")) ?? old;
  const olds = [...changes.values()].flat().filter(({ action }) => action === "rewrite");
  const rewritten = new Set(olds.flatMap(({ old }) => [old, ownerOf(old)]));
  const edits = [
    ...[...rewritten].flatMap((old) => rewrite(manifest, old, ownerOf(old))),
    ...[...changes].flatMap(([list, ofList]) => addAndRemove(manifest, list, ofList)),
  ];
  return { edits, rewritten };
}

function addAndRemove({ text, origins }: Manifest, list: List, changes: readonly Change[]): Edit[] {
  const node = origins.get(list);
  if (!isSeq(node)) return [];
  const removed = new Set(changes.filter(({ action }) => action === "remove").map(({ index }) => index));
  const added = changes.flatMap(({ action, index, old }) => {
    if (action !== "add") return [];
    const [map, item, member] = [origins.get(old), node.items[index], membersOf(text, node)[index]];
    if (!isMap(map) || !item || !member) return [];
    const style = styleOf(text, map);
    return insertion(text, node, member, newItem(text, node, item, member, style), style.space);
  });
  return [...added, ...removals(text, node, removed)];
}

function rewrite({ text, origins }: Manifest, old: Mapping, owner: Mapping): Edit[] {
  const map = origins.get(old);
  if (!isMap(map)) return [];
  const style = styleOf(text, map);
  const members = membersOf(text, map);
  const edits = removals(text, map, new Set([indexOfKey(map, SECONDS)]));
  let previous = -1;
  for (const [name, value] of Object.entries(NEW_TOLERATION)) {
    const pair = map.items[indexOfKey(map, name)];
    const isRight = textOf(old, name) === value;
    if (pair) {
      previous = map.items.indexOf(pair);
      if (!isRight) edits.push(...replacement(text, pair, value, style));
    } else if (!isRight && (old === owner || entryOf(old, name) !== entryOf(owner, name))) {
      // Some YAML readers let `<<` override the keys before it.
      const after = members[Math.max(previous, indexOfKey(map, "<<"))];
      if (after) edits.push(insertion(text, map, after, style.field(name, value), style.space));
    }
  }
  return edits;
}

function replacement(text: string, { value: node, srcToken }: Pair, value: string, style: Style): Edit[] {
  // Anything else is a template, whose meaning is not known.
  if (!isScalar(node) && !isAlias(node)) return [];
  const [start, end] = node.range;
  if (start === end) {
    const colon = srcToken?.sep?.find(({ type }) => type === "map-value-ind");
    return colon ? [{ start: colon.offset + 1, end: colon.offset + 1, text: ` ${style.quoted(value)}` }] : [];
  }
  if (isAlias(node) || typeof node.value !== "string") return [{ start, end, text: style.quoted(value) }];
  if (node.type?.startsWith("BLOCK")) {
    const content = text.lastIndexOf(node.source, end - node.source.length);
    return content < start ? [] : [{ start: content, end: content + node.source.length, text: value }];
  }
  return [{ start, end, text: quoteOf(node) + value + quoteOf(node) }];
}
