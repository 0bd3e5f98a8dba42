import { expect } from "vitest";
import { readFiles } from "../../src/spec/read.ts";

export const read = (text) => readFiles([{ name: "cluster.yaml", text }]);

/** The problems of a text, each as `line severity: message`. */
export const problemsOf = (text) => read(text).problems.map((p) => `${p.line} ${p.severity}: ${p.message}`);

/** The one cluster of a text that has no problem at all. */
export function clusterOf(text) {
  const { clusters, problems } = read(text);
  expect(problems).toEqual([]);
  expect(clusters).toHaveLength(1);
  return clusters[0];
}

/** Part of the model without the places, which differ between spellings of one file. */
export const values = (model) =>
  JSON.parse(JSON.stringify(model, (key, value) => (key === "source" || key === "unmanaged" ? undefined : value)));

/** The line of each field of a cluster, node group or add-on. */
export const linesOf = ({ source }) => Object.fromEntries([...source.fields].map(([name, { line }]) => [name, line]));

/** An eksctl file in which `rest` starts on line 6. Indented by two, it goes on with `metadata`. */
export const eksctl = (rest = "") => `apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: shop
  region: us-west-2
${rest}
`;

/** The same lines as Rafay's lone body. */
export const rafay = (rest = "") => eksctl(rest).replace("eksctl.io", "rafay.io");

/** A list with the one group `web`. In `eksctl` or `rafay`, its fields start on line 8. */
export const group = (fields, list = "managedNodeGroups") =>
  `${list}:\n  - name: web\n${fields.replace(/^/gm, "    ")}`;

export const groupOf = (fields, list?) => clusterOf(eksctl(group(fields, list))).nodeGroups[0];

/** An eksctl file with one add-on, whose `configurationValues` are on line 8. */
export const configured = (text) =>
  eksctl(`addons:\n  - name: vpc-cni\n    configurationValues: ${JSON.stringify(text)}`);
