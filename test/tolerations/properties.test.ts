import fc from "fast-check";
import { loadAll } from "js-yaml";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { migrate } from "../../src/tolerations/migrate.ts";

const OLD = "azure.com/iotedge";
const NEW = { key: "virtual-kubelet.io/provider", operator: "Equal", value: "iotedge", effect: "NoSchedule" };
const isOld = ({ key }) => key === OLD;

const old = fc
  .record(
    {
      key: fc.constant(OLD),
      operator: fc.constantFrom("Exists", "Equal"),
      value: fc.constantFrom("", "true", null),
      effect: fc.constantFrom("NoSchedule", "NoExecute"),
      tolerationSeconds: fc.nat(600),
    },
    { requiredKeys: ["key"] },
  )
  .map(Object.entries)
  .chain((entries) => fc.shuffledSubarray(entries, { minLength: entries.length }))
  .map(Object.fromEntries);

const PATHS = ["spec", "template.spec", "spec.template.spec", "spec.jobTemplate.spec.template.spec", "edge.agent"];
const workload = fc.record({
  path: fc.constantFrom(...PATHS),
  tolerations: fc.array(fc.oneof(old, fc.constantFrom(NEW, { key: "gpu", operator: "Exists" })), {
    minLength: 1,
    maxLength: 4,
  }),
});

const layout = fc.record({
  indent: fc.integer({ min: 2, max: 4 }),
  indentSeq: fc.boolean(),
  collectionStyle: fc.constantFrom("block", "flow"),
  flowCollectionPadding: fc.boolean(),
  defaultStringType: fc.constantFrom("PLAIN", "QUOTE_DOUBLE", "QUOTE_SINGLE"),
  defaultKeyType: fc.constantFrom("PLAIN", null),
  lineWidth: fc.constantFrom(0, 100),
  nullStr: fc.constantFrom("null", "~"),
  aliasDuplicateObjects: fc.constant(false),
  lineEnd: fc.constantFrom("\n", "\r\n", " # note\n", "\r\n\r\n# note\r\n"),
  bom: fc.constantFrom("", "\uFEFF"),
  trimmed: fc.boolean(),
});

const documentOf = ({ path, tolerations }) =>
  path
    .split(".")
    .reduceRight((inner, key) => ({ [key]: inner }), { taints: [{ key: OLD }], é: `😀 ${OLD}`, tolerations });

function fileOf(workloads, { lineEnd, bom, trimmed, ...options }) {
  const text = workloads
    .map((each) => stringify(documentOf(each), options))
    .join("---\n")
    .replaceAll("\n", lineEnd);
  return bom + (trimmed ? text.trimEnd() : text);
}

function expected(tolerations, keepOld) {
  const hasNew = tolerations.includes(NEW);
  const place = keepOld ? tolerations.findLastIndex(isOld) : tolerations.findIndex(isOld);
  return tolerations.flatMap((each, index) => [
    ...(keepOld || !isOld(each) ? [each] : []),
    ...(index === place && !hasNew ? [NEW] : []),
  ]);
}

/** All but the lists of tolerations, which end their documents. */
const outside = (text) => text.split("---").map((document) => document.slice(0, document.indexOf("tolerations")));

function isSubsequence(part, whole) {
  let found = 0;
  for (let index = 0; index < whole.length; index++) if (whole[index] === part[found]) found++;
  return found === part.length;
}

test("in any layout only the tolerations change, as another parser reads them, and only once", () => {
  const holds = fc.property(
    fc.array(workload, { minLength: 1, maxLength: 2 }),
    layout,
    fc.boolean(),
    (workloads, style, keepOld) => {
      const before = fileOf(workloads, style);
      const { text } = migrate(before, keepOld);

      const wanted = workloads.map(({ path, tolerations }) => ({ path, tolerations: expected(tolerations, keepOld) }));
      expect(loadAll(text)).toEqual(wanted.map(documentOf));
      expect(outside(text)).toEqual(outside(before));
      expect(text.endsWith("\n")).toBe(before.endsWith("\n"));
      expect(text).not.toMatch(before.includes("\r") ? /(?<!\r)\n/ : /\r/);
      if (keepOld) expect(isSubsequence(before, text)).toBe(true);
      expect(migrate(text, keepOld)).toMatchObject({ text, changes: [] });
      const finished = wanted.map(({ path, tolerations }) => ({ path, tolerations: expected(tolerations, false) }));
      expect(loadAll(migrate(text, false).text)).toEqual(finished.map(documentOf));
    },
  );
  fc.assert(holds, { seed: 1, numRuns: Number(process.env.TOLERATION_RUNS ?? 150) });
});
