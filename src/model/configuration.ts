import { parseDocument } from "yaml";

/** An add-on's `configurationValues`, which are JSON or YAML, as data. Undefined if they are not a map. */
export function parseConfiguration(text: string | undefined): Readonly<Record<string, unknown>> | undefined {
  // The reader has refused repeated keys already, and the library's own search for them takes quadratic time.
  const document = parseDocument(text ?? "", { merge: true, uniqueKeys: false, logLevel: "silent" });
  if (document.errors.length > 0) return undefined;
  try {
    const values: unknown = JSON.parse(JSON.stringify(document.toJS() ?? {}));
    return isMap(values) ? values : undefined;
  } catch {
    // Aliases that are missing, circular or expand too far.
    return undefined;
  }
}

const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Nested maps as one map from dotted path to value. Lists are values, and an empty map holds nothing. */
export function flatten(values: Readonly<Record<string, unknown>>, prefix = ""): Map<string, unknown> {
  return new Map(
    Object.entries(values).flatMap(([key, value]): [string, unknown][] => {
      const path = prefix + (key.includes(".") ? JSON.stringify(key) : key);
      return isMap(value) ? [...flatten(value, `${path}.`)] : [[path, value]];
    }),
  );
}
