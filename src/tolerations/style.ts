import { isMap, isScalar, type ParsedNode, type YAMLMap, type YAMLSeq } from "yaml";
import { breakTo, type Member, membersOf, separatorAfter } from "./layout.ts";
import { NEW_TOLERATION } from "./taints.ts";

/** How an old toleration is written, so that what is added looks the same, and JSON stays JSON. */
export interface Style {
  /** After a comma. */
  readonly space: string;
  quoted(value: string): string;
  field(name: string, value: string): string;
}

export const quoteOf = (node: ParsedNode | null | undefined): string =>
  isScalar(node) ? ({ QUOTE_DOUBLE: '"', QUOTE_SINGLE: "'" }[node.type as string] ?? "") : "";

export const indexOfKey = (map: YAMLMap.Parsed, name: string): number =>
  map.items.findIndex(({ key }) => isScalar(key) && key.value === name);

export function styleOf(text: string, map: YAMLMap.Parsed): Style {
  const model = map.items[indexOfKey(map, "key")];
  const between = model?.value ? text.slice(model.key.range[1], model.value.range[0]) : "";
  const colon = map.flow && /^ ?: ?$/.test(between) ? between : ": ";
  const [nameQuote, valueQuote] = [quoteOf(model?.key), quoteOf(model?.value)];
  const quoted = (value: string): string => valueQuote + value + valueQuote;
  return {
    space: colon.endsWith(" ") ? " " : "",
    quoted,
    field(name, value) {
      const own = map.items[indexOfKey(map, name)]?.value;
      const written =
        isScalar(own) && typeof own.value === "string" ? quoteOf(own) + value + quoteOf(own) : quoted(value);
      return nameQuote + name + nameQuote + colon + written;
    },
  };
}

/** The new toleration as an item of a list, laid out like the one that it follows. */
export function newItem(text: string, list: YAMLSeq.Parsed, item: ParsedNode, member: Member, style: Style): string {
  const fields = Object.entries(NEW_TOLERATION).map(([name, value]) => style.field(name, value));
  const lead = text.slice(member.start, item.range[0]);
  const dash = list.flow ? "" : /^- +$/.test(lead) ? lead : "- ";
  const members = isMap(item) && item.flow ? membersOf(text, item) : [];
  const [first, last] = [members[0], members.at(-1)];
  if (isMap(item) && first && last) {
    const padding = (from: number, to: number): string => /\n?[ \t]*$/.exec(text.slice(from, to))?.[0] ?? "";
    const inner = fields.join(separatorAfter(text, item, last, style.space));
    return `${dash}{${padding(item.range[0] + 1, first.start)}${inner}${padding(last.end, item.range[1] - 1)}}`;
  }
  if (list.flow) return `{${fields.join(", ")}}`;
  return dash + fields.join(breakTo(text, member.start) + " ".repeat(dash.length));
}
