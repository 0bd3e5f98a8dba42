import { dump } from "js-yaml";
import { DaytwoError } from "../../model/errors.ts";
import type { ObjectSink } from "../workloads/collector.ts";
import { type ObjectType, trim } from "../workloads/trim.ts";
import { type Header, VERSION } from "./contents.ts";
import { MAX_YAML_BYTES } from "./yaml.ts";

const yamlOf = (value: unknown): string => dump(value, { lineWidth: -1, noRefs: true, skipInvalid: true });

/** A snapshot file in the making. It keeps of each object only the fields that a forecast reads. */
export class SnapshotWriter implements ObjectSink {
  readonly #items = new Map<string, string>();

  add(object: unknown, listed?: ObjectType): void {
    const trimmed = trim(object, listed);
    if (!trimmed) return;
    const { key, apiVersion, kind, fields } = trimmed;
    this.#items.set(key, JSON.stringify({ apiVersion, kind, ...fields }));
  }

  /** The file in pieces, since it may be larger than a string. Its objects are in order, so that two files compare. */
  text(header: Header, format: "json" | "yaml"): string[] {
    const head = { daytwoSnapshot: VERSION, ...header };
    const items = [...this.#items].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, item]) => item);
    if (format === "json") {
      const lines = items.map((item, index) => `${item}${index < items.length - 1 ? "," : ""}\n`);
      return [
        `${JSON.stringify(head, null, 2).slice(0, -2)},\n  "items": [\n`,
        ...lines,
        '  ],\n  "kind": "List"\n}\n',
      ];
    }
    const pieces = [yamlOf(head), "items:\n", ...items.map((item) => yamlOf([JSON.parse(item)])), "kind: List\n"];
    if (pieces.reduce((size, piece) => size + Buffer.byteLength(piece), 0) > MAX_YAML_BYTES) {
      throw new DaytwoError("As YAML, this snapshot would be too large for daytwo to read back. Use -o json.");
    }
    return pieces;
  }
}
