import { TAINT_EFFECTS, type Taint } from "../model/desired.ts";
import { labelKey, labelValue } from "./vocabulary.ts";
import { fail, list, map, object, type Reader, refine, wrongKind } from "./yaml/readers.ts";
import { oneOf } from "./yaml/values.ts";

const effect = oneOf(TAINT_EFFECTS);

const asList: Reader<Taint[]> = list(
  refine(object({ key: labelKey, value: labelValue, effect }, ["key", "effect"]), ({ key, value = "", effect }) => ({
    key,
    value,
    effect,
  })),
);

/** `value:Effect`, `:Effect` or `Effect`. */
const valueAndEffect: Reader<Partial<Taint>> = (node, context) => {
  if (node.kind !== "scalar") return wrongKind(node, context, "value:Effect");
  const colon = node.text.lastIndexOf(":");
  const effectText = node.text.slice(colon + 1);
  if (effectText === "") return {};
  const read = effect({ ...node, text: effectText }, context);
  return (
    read && { effect: read, value: labelValue({ ...node, text: node.text.slice(0, Math.max(colon, 0)) }, context) }
  );
};

const asMap: Reader<Taint[]> = refine(map(labelKey, valueAndEffect, {}), (entries, context) =>
  Object.entries(entries).flatMap(([key, { value = "", effect }]) => {
    if (effect) return [{ key, value, effect }];
    fail(context, context.at, `${key} has no effect. Write value:NoSchedule, for example.`);
    return [];
  }),
);

/** A group's taints, as a list or as a map. One key may have several effects, but each only once. */
export const taints: Reader<Taint[]> = refine(
  (node, context) => (node.kind === "map" ? asMap : asList)(node, context),
  (read, context) => {
    const seen = new Set<string>();
    for (const { key, effect } of read) {
      const identity = `${key}:${effect}`;
      if (seen.has(identity)) fail(context, context.at, `${identity} is listed twice. Keep only one.`);
      seen.add(identity);
    }
    return read;
  },
);
