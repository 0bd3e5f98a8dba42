import { expect, test } from "vitest";
import { migrate } from "../../src/tolerations/migrate.ts";

const OLD = "azure.com/iotedge";
const NEW = "virtual-kubelet.io/provider";
const BLOCK = `- key: ${NEW}\n  operator: Equal\n  value: iotedge\n  effect: NoSchedule\n`;
const FLOW = `{key: ${NEW}, operator: Equal, value: iotedge, effect: NoSchedule}`;

test.each([
  ["a bare key", `- key: ${OLD}\n`, BLOCK],
  ["Exists", `- key: ${OLD}\n  operator: Exists\n  effect: NoSchedule\n`, BLOCK],
  ["seconds, last", `- key: ${OLD}\n  effect: NoExecute\n  tolerationSeconds: 5\n`, BLOCK],
  ["seconds, on the dash's line", `- tolerationSeconds: 5\n  key: ${OLD}\n`, BLOCK],
  ["an empty value", `- key: ${OLD}\n  value:\n\n# end\n`, `${BLOCK}\n# end\n`],
  [
    "kubectl's order, quotes and comments",
    `- effect: 'NoExecute' # why\n  # which\n  key: "${OLD}"  # edge\n`,
    `- effect: 'NoSchedule' # why\n  # which\n  key: "${NEW}"  # edge\n  operator: "Equal"\n  value: "iotedge"\n`,
  ],
  ["a folded key", `- key: >-\n    ${OLD}\n`, BLOCK.replace("key: ", "key: >-\n    ")],
  [
    "an escaped key",
    `- {"key":"azure.com\\u002fiotedge","value":null}`,
    `- {"key":"${NEW}","operator":"Equal","value":"iotedge","effect":"NoSchedule"}`,
  ],
  ["flow style", `  [{key: a}, {tolerationSeconds: 5, key: ${OLD}}]`, `  [{key: a}, ${FLOW}]`],
  ["two old ones", `- key: ${OLD}\n- key: a\n- key: ${OLD}\n  effect: NoExecute\n`, `${BLOCK}- key: a\n`],
  ["the new one there already", `- key: ${OLD}\n# new\n${BLOCK}`, `# new\n${BLOCK}`],
  ["a wider new one", `- {key: ${NEW}, operator: Exists}\n- key: ${OLD}`, `- {key: ${NEW}, operator: Exists}`],
  ["another provider's", `- {key: ${NEW}, value: aci}\n- key: ${OLD}\n`, `- {key: ${NEW}, value: aci}\n${BLOCK}`],
  ["a comment between flow items", `  [{key: ${OLD}}, # new\n  ${FLOW}]`, `  [ # new\n  ${FLOW}]`],
])("a list with %s", (_, before, after) => {
  expect(migrate(`tolerations:\n${before}`, false).text).toBe(`tolerations:\n${after}`);
});

test.each([
  ["a list", `x: &t\n- key: ${OLD}\na: {tolerations: *t}\nb: {tolerations: *t}\n`, `- key: ${OLD}\n`, BLOCK],
  ["an item", `x: &t {key: ${OLD}}\ntolerations: [*t]\n`, `{key: ${OLD}}`, FLOW],
  ["a merged toleration", `x: &t {key: ${OLD}}\ntolerations:\n- <<: *t\n`, `{key: ${OLD}}`, FLOW],
  ["a merged pod spec", `x: &p\n tolerations: [{key: ${OLD}}]\nspec: {<<: *p}\n`, `{key: ${OLD}}`, FLOW],
  ["a label's text", `labels: {a: &k ${OLD}}\ntolerations: [{key: *k}]\n`, "{key: *k}", FLOW],
  [
    "merged defaults",
    `x: &d {operator: Exists, effect: NoSchedule}\ntolerations: [{key: ${OLD}, <<: *d}]\n`,
    `${OLD}, <<: *d`,
    `${NEW}, <<: *d, operator: Equal, value: iotedge`,
  ],
])("an anchor on %s is followed", (_, text, from, to) => {
  expect(migrate(text, false)).toMatchObject({ text: text.replace(from, to), remarks: [] });
});

test("--keep-old writes the new toleration out after an alias, and a plain run then removes the alias", () => {
  const anchor = `x: &t\n  key: ${OLD}\ntolerations:\n`;
  const { text, changes } = migrate(`${anchor}- *t\n`, true);
  expect([text, changes]).toEqual([`${anchor}- *t\n${BLOCK}`, [{ line: 4, action: "add" }]]);
  expect(migrate(text, false).text).toBe(anchor + BLOCK);
});

test.each([0, 2, 4, "\t"])("JSON keeps its indentation of %j", (indent) => {
  const json = (...tolerations) => JSON.stringify({ items: [{ spec: { tolerations } }] }, null, indent);
  const old = { key: OLD, operator: "Exists", tolerationSeconds: 5 };
  const fresh = { key: NEW, operator: "Equal", value: "iotedge", effect: "NoSchedule" };
  expect(migrate(json(old), false).text).toBe(json(fresh));
  expect(migrate(json(old), true).text).toBe(json(old, fresh));
  expect(migrate(json(old, fresh), false).text).toBe(json(fresh));
});

test.each([
  `# key: ${OLD}\nlabels: {${OLD}: a, b: ${OLD}}\nargs: ["--taint", "${OLD}"]\n`,
  `spec:\n  taints:\n  - key: ${OLD}\n`,
  `matchExpressions: [{key: ${OLD}, operator: Exists}]`,
  `tolerations: [{key: ${OLD}-gpu}, {key: a, value: ${OLD}}]`,
  "{{- if .Values.on }}\ntolerations: [\n{{- end }}\n",
  "",
])("%j is left alone in silence", (text) => {
  expect(migrate(text, false)).toMatchObject({ text, changes: [], remarks: [] });
});

test.each([
  ["warning", 2, "outside a tolerations list", `data:\n  pod: |\n    tolerations:\n    - key: ${OLD}\n`],
  ["warning", 2, "outside a tolerations list", `extraTolerations:\n- key: ${OLD}\n`],
  ["warning", 3, "outside a tolerations list", `- op: replace\n  path: /spec/tolerations/0/key\n  value: ${OLD}\n`],
  ["error", 3, "is a template", `{{- if .Values.on }}\ntolerations:\n- key: ${OLD}\n{{- end }}\n`],
  ["error", 2, "not valid YAML", `tolerations:\n- key: ${OLD}\n effect: a\n`],
  ["error", 1, "no manifest", `toleration {\n  key = "${OLD}"\n}\n`],
  ["error", 1, "not a list", `tolerations: |\n  - key: ${OLD}\n`],
  ["error", 2, "whole key", `tolerations:\n- key: {{ .Values.key | default "${OLD}" }}\n`],
  ["error", 2, "whole key", `tolerations:\n- ${OLD}: NoSchedule\n`],
  ["error", 2, "by hand", `tolerations:\n- key: ${OLD}\n  effect: {{ .Values.effect }}\n`],
  ["error", 2, "shares an anchor", `taints:\n- &t {key: ${OLD}}\ntolerations: [*t]\n`],
  ["error", 2, "shares an anchor", `tolerations:\n- &t {key: ${OLD}}\ntaints: [*t]\n`],
  ["error", 2, "shares an anchor", `tolerations:\n- key: &k ${OLD}\nlabels: {a: *k}\n`],
  ["error", 2, "shares an anchor", `x: &d {tolerationSeconds: 5}\ntolerations: [{<<: *d, key: ${OLD}}]\n`],
  ["error", 2, "shares an anchor", `tolerations:\n- &t {key: ${OLD}}\n- ${FLOW}\na: {tolerations: [*t]}\n`],
  ["error", 1, "limit of 64 levels", `tolerations: [{key: ${OLD}}]\na: ${"[".repeat(99)}`],
])("%s on line %i: %s", (severity, line, words, text) => {
  const remarks = [{ severity, at: { line }, message: expect.stringContaining(words) }];
  expect(migrate(text, false)).toMatchObject({ text, changes: [], remarks });
});

test("losing an effect is pointed out", () => {
  const { remarks } = migrate(`tolerations: [{key: ${OLD}, effect: NoExecute}]`, false);
  expect(remarks).toMatchObject([{ severity: "warning", message: expect.stringContaining("another effect") }]);
});
