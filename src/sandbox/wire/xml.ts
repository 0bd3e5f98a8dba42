import type { Reply } from "./service.ts";

export interface XmlDialect {
  /** The element around each item of a list. */
  itemName(member: string, item: unknown): string;
  elementName(member: string, parent: string): string;
}

const SPECIAL = /[&<>"']/;
const ENTITIES: Readonly<Record<string, string>> = { "&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos" };

const escaped = (text: string): string =>
  SPECIAL.test(text) ? text.replace(new RegExp(SPECIAL, "g"), (sign) => `&${ENTITIES[sign]};`) : text;

/** Names every element as its member is named. */
const PLAIN: XmlDialect = { itemName: () => "member", elementName: (member) => member };

/** Writes text in one pass, since a library's tree of elements took most of the time of a large reply. */
function contentOf(value: unknown, member: string, dialect: XmlDialect): string {
  if (typeof value !== "object") return escaped(String(value));
  if (value instanceof Date) return value.toISOString();
  const elements = Array.isArray(value)
    ? value.map((item) => element(dialect.itemName(member, item), item, member, dialect))
    : Object.entries(value ?? {}).map(([key, part]) => element(dialect.elementName(key, member), part, key, dialect));
  return elements.join("");
}

const element = (name: string, value: unknown, member: string, dialect: XmlDialect): string =>
  value === undefined ? "" : `<${name}>${contentOf(value, member, dialect)}</${name}>`;

export function xmlReply(
  status: number,
  { root, namespace, dialect = PLAIN }: { root: string; namespace?: string; dialect?: XmlDialect },
  members: object,
): Reply {
  const opening = namespace ? `${root} xmlns="${namespace}"` : root;
  const body = `<?xml version="1.0" encoding="UTF-8"?>\n<${opening}>${contentOf(members, "", dialect)}</${root}>`;
  return { status, headers: { "content-type": "text/xml;charset=UTF-8" }, body };
}
