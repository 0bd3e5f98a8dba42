import XmlBuilder from "fast-xml-builder";
import type { Reply } from "./service.ts";

export interface XmlDialect {
  /** The element around each item of a list. */
  itemName(member: string, firstItem: unknown): string;
  elementName(member: string, parent: string): string;
}

const builder = new XmlBuilder({ ignoreAttributes: false });

/** Turns an output into the tree of elements that a protocol writes it as. */
export function toElements(output: object, dialect: XmlDialect, parent = ""): object {
  const convert = (value: unknown, member: string): unknown => {
    if (value instanceof Date) return value.toISOString();
    if (Array.isArray(value)) {
      return { [dialect.itemName(member, value[0])]: value.map((item) => convert(item, member)) };
    }
    return typeof value === "object" && value !== null ? toElements(value, dialect, member) : value;
  };
  return Object.fromEntries(
    Object.entries(output).map(([member, value]) => [dialect.elementName(member, parent), convert(value, member)]),
  );
}

export function xmlReply(status: number, document: object): Reply {
  const body = `<?xml version="1.0" encoding="UTF-8"?>\n${builder.build(document)}`;
  return { status, headers: { "content-type": "text/xml;charset=UTF-8" }, body };
}
