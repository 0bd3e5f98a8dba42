import { expect, test } from "vitest";
import { app, budget, cloudWith, definition, node, outlook, volume, ZONE } from "./clusters.ts";

const SUBNETS = ["subnet-a", "subnet-b", "subnet-c"];

/** The nodes `old-0`, `old-1`, … in these zones, as a self-managed group over three zones. */
function groupIn(zones, fields = {}) {
  const instanceIds = zones.map((_, index) => `i-0000000${index}`);
  const own = definition("old", { managed: false, subnets: SUBNETS, size: zones.length, instanceIds, ...fields });
  const instances = Object.fromEntries(zones.map((zone, index) => [instanceIds[index], { zone, type: "m5.xlarge" }]));
  const nodes = zones.map((zone, index) =>
    node(`old-${index}`, { zone, providerID: `aws:///${zone}/${instanceIds[index]}` }),
  );
  return { nodes, instanceIds, cloud: { ...cloudWith(own), instances } };
}

const database = (name, on) => [app(name, [on], { kind: "StatefulSet", claims: [name] }), volume(name, ZONE, "a")];
const mesh = (on) => [app("mesh", [on]), budget("mesh", { minAvailable: 1 })];

test("a volume's zone keeps a node, which a roll by EKS does not promise, unless the zones are too uneven", () => {
  const codesOf = ({ nodes, cloud }, ...pods) => outlook("roll", [nodes, ...pods], { cloud }).codes;
  const one = database("db", "old-0");

  expect(codesOf(groupIn(["a", "b"]), one)).toEqual([]);
  expect(codesOf(groupIn(["a", "b"], { managed: true }), one)).toEqual(["volume-stranded"]);
  expect(codesOf(groupIn(["a", "a"]), one)).toEqual([]);
  expect(codesOf(groupIn(["a", "a"]), one, database("other", "old-1"))).toEqual(["volume-stranded", "volume-stranded"]);
});

test("only the nodes that go can block, and a choice among them makes that a risk", () => {
  const { nodes, cloud, instanceIds } = groupIn(["a", "b"]);
  const verdictOf = (extent) => outlook({ kind: "roll", ...extent }, [nodes, mesh("old-0")], { cloud }).verdict;

  expect(verdictOf({})).toBe("blocked");
  expect(verdictOf({ keep: [instanceIds[0]] })).toBe("safe");
  expect(verdictOf({ replaces: 1 })).toBe("at-risk");
});

test("a roll that is taken up again does not count on a new node that has landed in the wrong zone", () => {
  const { nodes, cloud, instanceIds } = groupIn(["a", "b", "c"], { size: 2 });
  const api = [app("api", ["old-0", "old-1"]), budget("api", { maxUnavailable: 1 })];

  expect(outlook({ kind: "roll", spare: [instanceIds[2]] }, [nodes, ...api], { cloud }).verdict).toBe("safe");
});

test("the surge needs room for one node, and may need it for two to a zone less one", () => {
  const { nodes, cloud } = groupIn(["a", "b"]);
  const severitiesAt = (limit) =>
    outlook("roll", [nodes], { cloud: { ...cloud, quotas: { "L-1216C47A": { limit, used: 8 } } } }).findings.map(
      ({ severity }) => severity,
    );

  expect([11, 12, 27, 28].map(severitiesAt)).toEqual([["blocker"], ["risk"], ["risk"], []]);
});

test.each(["roll", "delete", { kind: "scale", desired: 0 }])(
  "nothing in the forecast of %j speaks of EKS",
  (change) => {
    const { nodes, cloud } = groupIn(["a"]);
    const pods = [mesh("old-0"), app("slow", ["old-0"], { terminationGracePeriodSeconds: 3600 })];
    const byLabels = node("old-0", {
      labels: { "eks.amazonaws.com/nodegroup": undefined, "alpha.eksctl.io/nodegroup-name": "old" },
    });

    for (const { findings, codes } of [
      outlook(change, [nodes, ...pods], { cloud }),
      outlook(change, [JSON.parse(JSON.stringify(byLabels)), ...pods]),
    ]) {
      expect(codes).toContain("pdb-blocks-eviction");
      expect(findings.map(({ message, fix }) => message + fix).join()).not.toContain("EKS");
    }
  },
);
