import { OLD_TAINT_KEY } from "../model/virtual-taint.ts";
import type { List, Mapping, Tree } from "../spec/yaml/tree.ts";
import { entryOf, nodesIn, type Reached, type Remark, textOf } from "./manifest.ts";
import { NAMES_OLD_KEY, NEW_TOLERATION, SECONDS, toleratesNewTaint } from "./taints.ts";

/** What becomes of one old toleration. `add` leaves it, and puts the new one after it. */
export interface Change {
  readonly action: "rewrite" | "remove" | "add";
  readonly index: number;
  readonly old: Mapping;
}

export interface Survey {
  /** A list that aliases repeat is here once. */
  readonly changes: ReadonlyMap<List, readonly Change[]>;
  readonly remarks: readonly Remark[];
}

/** These hold only text, so a key in them that is called `tolerations` is no pod's. */
const TEXT_MAPS = /^(data|stringData|annotations|labels)$/;
/** kubectl rewrites this annotation itself. */
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** Where a map with the old key is a taint or a selector. */
export const isOfNodes = (keys: readonly string[]): boolean =>
  keys.some((key) => /taint|matchExpressions|affinity/i.test(key));

const isOld = (tree: Tree): tree is Mapping => textOf(tree, "key") === OLD_TAINT_KEY;

function isNew(tree: Tree): boolean {
  const [key, operator, value, effect] = Object.keys(NEW_TOLERATION).map((field) => textOf(tree, field));
  return key === NEW_TOLERATION.key && toleratesNewTaint({ key, operator, value, effect });
}

function changesOf({ items }: List, keepOld: boolean): Change[] {
  const olds = items.flatMap((old, index) => (isOld(old) ? { old, index } : []));
  const hasNew = items.some(isNew);
  if (keepOld) return hasNew ? [] : olds.slice(-1).map((old) => ({ ...old, action: "add" }));
  return olds.map((old, nth) => ({ ...old, action: nth === 0 && !hasNew ? "rewrite" : "remove" }));
}

function lossesIn({ action, old }: Change): Remark[] {
  const effect = textOf(old, "effect") || NEW_TOLERATION.effect;
  if (action === "add" || (effect === NEW_TOLERATION.effect && !entryOf(old, SECONDS))) return [];
  const message = `This toleration has another effect, or ${SECONDS}, which is not carried over. Check that the node's taint is NoSchedule.`;
  return [{ at: old, severity: "warning", message }];
}

const namesOldKey = (tree: Tree): boolean => tree.kind === "scalar" && NAMES_OLD_KEY.test(tree.text);

/** An error for each place that names the old key, other than as a value. */
function refusals(tree: Tree, why: string): Remark[] {
  const message = `${OLD_TAINT_KEY} is named here, ${why}. Change it by hand.`;
  return nodesIn(tree)
    .filter(({ node, keys }) => (namesOldKey(node) && keys.at(-1) !== "value") || entryOf(node, OLD_TAINT_KEY))
    .map(({ node }) => ({ at: node, severity: "error", message }));
}

function oddFormsIn(tolerations: Tree): Remark[] {
  if (tolerations.kind !== "list") return refusals(tolerations, "but tolerations is not a list");
  return tolerations.items.flatMap((item) =>
    isOld(item) ? [] : refusals(item, "but is not a toleration's whole key"),
  );
}

/** The old key in a manifest inside a string, under a name such as `extraTolerations`, or in a JSON patch. */
function suspectsAt({ node, keys }: Reached): Tree[] {
  const isOfTolerations = (text = ""): boolean => /toleration/i.test(text);
  if (isOfTolerations(textOf(node, "path")))
    return nodesIn(node)
      .map(({ node }) => node)
      .filter(namesOldKey);
  const key = entryOf(node, "key")?.value;
  if (key && namesOldKey(key)) return isOfNodes(keys) ? [] : [key];
  if (node.kind !== "scalar" || !namesOldKey(node) || keys.length === 0 || keys.at(-1) === LAST_APPLIED) return [];
  return [node.text, ...keys].some(isOfTolerations) ? [node] : [];
}

export const holdsTolerations = (keys: readonly string[]): boolean =>
  keys.at(-1) === "tolerations" && !TEXT_MAPS.test(keys.at(-2) ?? "");

/** Decides what changes, and points out whatever else may be the old toleration. */
export function survey(documents: readonly Tree[], keepOld: boolean): Survey {
  const reached = documents.flatMap((document) => nodesIn(document, holdsTolerations));
  const lists = new Set(reached.filter(({ keys }) => holdsTolerations(keys)).map(({ node }) => node));
  const changes = new Map<List, Change[]>();
  for (const list of lists) {
    if (list.kind !== "list") continue;
    const ofList = changesOf(list, keepOld);
    if (ofList.length > 0) changes.set(list, ofList);
  }
  // An anchor that a list uses is dealt with there.
  const listed = new Set([...lists].flatMap((list) => nodesIn(list).map(({ node }) => node)));
  const suspects = new Set(reached.flatMap(suspectsAt).filter((node) => !listed.has(node)));
  const message = `This names ${OLD_TAINT_KEY} outside a tolerations list, and is left alone. If it is a toleration, change it by hand.`;
  const remarks: Remark[] = [
    ...documents.flatMap((tree) => (tree.kind === "scalar" ? refusals(tree, "in text that is no manifest") : [])),
    ...[...lists].flatMap(oddFormsIn),
    ...[...suspects].map((at): Remark => ({ at, severity: "warning", message })),
    ...[...changes.values()].flat().flatMap(lossesIn),
  ];
  return { changes, remarks };
}
