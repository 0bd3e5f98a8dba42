import type { List, Tree } from "../spec/yaml/tree.ts";
import { entryOf, type Manifest, textOf } from "./manifest.ts";
import { holdsTolerations, isOfNodes, type Survey } from "./survey.ts";
import { NEW_TOLERATION, SECONDS } from "./taints.ts";

const NEW_FIELDS = Object.entries(NEW_TOLERATION);

const isNewToleration = (tree: Tree): boolean =>
  NEW_FIELDS.every(([name, value]) => textOf(tree, name) === value) && !entryOf(tree, SECONDS);

/** The first node of `before` that `after` does not have as it should: changed as decided, and otherwise the same. */
export function firstMismatch(
  before: Manifest,
  after: Manifest,
  changes: Survey["changes"],
  rewritten: ReadonlySet<Tree>,
): Tree | undefined {
  const seen = new Set<Tree>();

  function compare(was: Tree, is: Tree | undefined, keys: readonly string[]): Tree | undefined {
    // A node is first met at its anchor, which may well stand outside any workload.
    const mayChange = holdsTolerations(keys) || (!seen.has(was) && !isOfNodes(keys));
    seen.add(was);
    if (was.kind === "scalar")
      return is?.kind === "scalar" && is.text === was.text && Object.is(is.value, was.value) ? undefined : was;
    if (was.kind === "list") return is?.kind === "list" ? compareItems(was, is, keys, mayChange) : was;
    const isRewritten = mayChange && rewritten.has(was);
    if (is?.kind !== "map" || (isRewritten && !isNewToleration(is))) return was;
    const [old = [], now = []] = [was, is].map(({ entries }) =>
      entries.filter(({ key }) => !isRewritten || !(key.text === SECONDS || Object.hasOwn(NEW_TOLERATION, key.text))),
    );
    if (old.length !== now.length) return was;
    return firstOf(old, ({ key, value }, index) =>
      now[index]?.key.text === key.text ? compare(value, now[index].value, [...keys, key.text]) : was,
    );
  }

  function compareItems(was: List, is: List, keys: readonly string[], mayChange: boolean): Tree | undefined {
    const actions = new Map((mayChange ? changes.get(was) : [])?.map(({ index, action }) => [index, action]));
    let next = 0;
    const mismatch = firstOf(was.items, (item, index) => {
      if (actions.get(index) === "remove") return undefined;
      const inItem = compare(item, is.items[next++], keys);
      if (inItem || actions.get(index) !== "add") return inItem;
      const added = is.items[next++];
      return added && isNewToleration(added) ? undefined : item;
    });
    return mismatch ?? (next === is.items.length ? undefined : was);
  }

  if (after.errors.length > 0 || after.documents.length !== before.documents.length) {
    return nearestChange(changes, after.errors[0]?.at.line ?? 1);
  }
  return firstOf(before.documents, (document, index) => compare(document, after.documents[index], []));
}

function firstOf<T>(items: readonly T[], find: (item: T, index: number) => Tree | undefined): Tree | undefined {
  for (const [index, item] of items.entries()) {
    const found = find(item, index);
    if (found) return found;
  }
  return undefined;
}

function nearestChange(changes: Survey["changes"], line: number): Tree | undefined {
  const olds = [...changes.values()].flat().map(({ old }) => old);
  return olds.findLast((old) => old.line <= line) ?? olds[0];
}
