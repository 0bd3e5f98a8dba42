import { expect, test } from "vitest";
import {
  apartFrom,
  app,
  budget,
  cloudWith,
  definition,
  HOSTNAME,
  node,
  outlook,
  term,
  volume,
  ZONE,
} from "./clusters.ts";

const subnets = (zones) => [...zones].map((zone) => `subnet-${zone}`);
const withOld = (fields, ...others) => ({ cloud: cloudWith(definition("old", fields), ...others) });

test("the same input gives the same forecast", () => {
  const objects = [
    node("old-1"),
    node("old-2"),
    app("web", ["old-1", "old-2"], { unready: [0] }),
    budget("web", { minAvailable: 1 }),
  ];

  expect(JSON.stringify(outlook("roll", objects))).toBe(JSON.stringify(outlook("roll", objects)));
});

test("the default strategy brings room first, and the minimal one does not", () => {
  const objects = [node("old-1"), app("web", ["old-1", "old-1"]), budget("web", { maxUnavailable: 1 })];

  expect(outlook("roll", objects).verdict).toBe("safe");
  expect(outlook("roll", objects, { updateStrategy: "MINIMAL" }).verdict).toBe("blocked");
  expect(outlook("roll", objects, withOld({ updateStrategy: "MINIMAL" })).verdict).toBe("blocked");
  expect(outlook("roll", objects.slice(0, 2), { updateStrategy: "MINIMAL" }).notes).toContain("waits-for-node");
});

test("draining two nodes at once can take both replicas", () => {
  const objects = [node("old-1"), node("old-2"), app("web", ["old-1", "old-2"])];

  expect(outlook("roll", objects).notes).toEqual([]);
  expect(outlook("roll", objects, { maxUnavailable: 2 }).notes).toEqual(["brief-outage"]);
});

test("a group that is larger than the surge gets a node for each that goes", () => {
  const names = Array.from({ length: 9 }, (_, index) => `old-${index}`);
  const objects = [
    names.map((name) => node(name)),
    app("web", names, apartFrom(term("web", HOSTNAME))),
    budget("web", { maxUnavailable: 1 }),
  ];

  expect(outlook("roll", objects).verdict).toBe("safe");
});

test("a new node has another name, so a local volume is left behind", () => {
  const made = outlook("roll", [
    node("old-1"),
    volume("data", HOSTNAME, "old-1"),
    app("db", ["old-1"], { claims: ["data"] }),
  ]);

  expect(made.codes).toEqual(["volume-stranded"]);
});

test("a new node first gets its DaemonSets' pods, also one that never fitted the old", () => {
  const roll = (settings) =>
    outlook("roll", [
      node("old-1"),
      app("web", ["old-1"], { cpu: "3500m" }),
      app("logs", [null], { kind: "DaemonSet", cpu: "1", ...settings }),
    ]);

  expect(roll({}).fates).toEqual({ "web-0": "pending" });
  expect(roll({ nodeSelector: { gpu: "yes" } }).verdict).toBe("safe");
});

test("a label that was put on by hand is not on the nodes that the group's definition makes", () => {
  const objects = [
    node("old-1", { labels: { disk: "ssd" } }),
    app("web", ["old-1"], { nodeSelector: { disk: "ssd" } }),
  ];

  expect(outlook("roll", objects).verdict).toBe("safe");
  expect(outlook("roll", objects, withOld({})).findings[0].message).toContain("without disk=ssd");
  expect(outlook("roll", objects, withOld({ labels: { disk: "ssd" } })).verdict).toBe("safe");
  expect(outlook("roll", objects, withOld({ opaque: true })).verdict).toBe("safe");
});

test("a taint that was lifted by hand is back on new nodes, but not one that an agent lifts", () => {
  const roll = (key) =>
    outlook(
      "roll",
      [node("old-1"), app("web", ["old-1"])],
      withOld({ taints: [{ key, value: "", effect: "NoSchedule" }] }),
    );

  expect(roll("dedicated").codes).toEqual(["pod-pending"]);
  expect(roll("node.cilium.io/agent-not-ready").verdict).toBe("safe");
});

test("with fewer nodes than zones, a roll may leave none where a volume is", () => {
  const objects = [
    [..."abc"].map((zone) => node(`old-${zone}`, { zone })),
    volume("data", ZONE, "c"),
    app("db", ["old-c"], { claims: ["data"] }),
  ];
  const roll = (zones) => outlook("roll", objects, withOld({ subnets: subnets(zones), size: 3 }));

  expect(roll("abcd")).toMatchObject({ verdict: "at-risk", completes: "yes", codes: ["volume-stranded"] });
  expect(roll("abcd").findings[0].message).toMatch(/in c\).* of the 64 drain orders/);
  expect(roll("abd").findings[0].message).not.toContain("drain orders");
  expect(roll("abc").verdict).toBe("safe");
});

test("a Spot group may come back as its smallest type", () => {
  const roll = (spot) =>
    outlook(
      "roll",
      [node("old-1"), app("web", ["old-1"], { cpu: "3" })],
      withOld({ spot, instanceTypes: ["m5.xlarge", "m5.large"] }),
    );

  expect(roll(true).codes).toEqual(["pod-pending"]);
  expect(roll(false).verdict).toBe("safe");
});

test("a deletion is forecast on the group that is created before it, with the EBS driver's label", () => {
  const objects = [
    node("old-1", { zone: "b" }),
    volume("data", "topology.ebs.csi.aws.com/zone", "b"),
    app("db", ["old-1"], { claims: ["data"], cpu: "1900m" }),
  ];
  const move = (fields) =>
    outlook(
      [
        { kind: "create", group: "next", definition: definition("next", { subnets: subnets("b"), ...fields }) },
        "delete",
      ],
      objects,
      withOld({}),
    );

  expect(move({ instanceTypes: ["m5.large"] }).verdict).toBe("safe");
  expect(move({ subnets: subnets("a") }).codes).toEqual(["volume-stranded"]);
  expect(move({ maxPods: 0 }).findings[0].message).toContain("without room for another pod");
});

test("a replacement goes by way of a bridge, which a pod that selects the group's name cannot use", () => {
  const replace = (nodeSelector) =>
    outlook("replace", [node("old-1", { labels: { pool: "web" } }), app("web", ["old-1"], { nodeSelector })]);

  expect(replace({ pool: "web" }).verdict).toBe("safe");
  expect(replace({ "eks.amazonaws.com/nodegroup": "old" }).codes).toEqual(["pod-pending"]);
});

test("groups that roll at the same time are no room for each other", () => {
  const objects = [
    node("old-1"),
    node("other-1"),
    app("web", ["old-1", "old-1"]),
    budget("web", { maxUnavailable: 1 }),
  ];

  expect(outlook("delete", objects).verdict).toBe("safe");
  expect(outlook({ kind: "delete", alongside: ["other"] }, objects).completes).toBe("maybe");
});

const scale = (desired, ...objects) => outlook({ kind: "scale", desired }, objects);

test("a scale-down gives up the node that is cordoned, or else one whose pods can go", () => {
  const guarded = [app("web", ["old-1"]), budget("web", { minAvailable: 1 }), app("easy", ["old-2", "old-2"])].flat();

  expect(scale(1, node("old-1"), node("old-2"), guarded)).toMatchObject({ verdict: "safe", nodes: ["old-2"] });
  expect(scale(1, node("old-1"), node("old-2", { unschedulable: true }), app("easy", ["old-2"])).nodes).toEqual([
    "old-2",
  ]);
  expect(scale(0, node("old-1"), node("old-2"), guarded).verdict).toBe("blocked");
});

test("a scale-down keeps the zones even, and tries another node if the first would hurt", () => {
  const rare = [
    node("old-1", { labels: { gpu: "yes" } }),
    app("train", ["old-1"], { nodeSelector: { gpu: "yes" } }),
  ].flat();

  expect(
    scale(2, node("old-1"), node("old-2"), node("old-3", { zone: "b" }), app("web", ["old-1", "old-2"])).nodes,
  ).toEqual(["old-1"]);
  expect(scale(1, rare, node("old-2"), app("web", ["old-2", "old-2"]))).toMatchObject({
    verdict: "safe",
    nodes: ["old-2"],
  });
});

test("a deletion notes whom EKS alone would kill", () => {
  const remove = (terminationGracePeriodSeconds) =>
    outlook("delete", [
      node("old-1"),
      node("other-1"),
      app("ingress", ["old-1", "old-1"], { terminationGracePeriodSeconds }),
      budget("ingress", { maxUnavailable: 1 }),
    ]);

  expect(remove(300)).toMatchObject({
    verdict: "safe",
    findings: [{ code: "eks-would-kill", objects: ["shop/ingress", "shop/ingress-1"] }],
  });
  expect(remove(150).findings).toEqual([]);
});

test("Cluster Autoscaler adds nodes up to a group's maximum, and only while it runs", () => {
  const remove = (maxSize, on) =>
    outlook(
      "delete",
      [
        node("old-1"),
        node("other-1", { room: { cpu: "100m" } }),
        app("scaler", [on], { image: "example.com/cluster-autoscaler:v1", cpu: on === "old-1" ? "1" : "100m" }),
        app("web", ["old-1"], { cpu: "3" }),
      ],
      withOld({}, definition("other", { maxSize })),
    );

  expect(remove(2, "other-1")).toMatchObject({ verdict: "safe", notes: expect.arrayContaining(["needs-autoscaler"]) });
  expect(remove(1, "other-1").codes).toEqual(["pod-pending"]);
  expect(remove(2, "old-1").count("pending")).toBe(2);
});

test("what Karpenter could add is an assumption, and not room", () => {
  const made = outlook("delete", [
    node("old-1"),
    app("karpenter", ["old-1"], { image: "example.com/karpenter/controller:1" }),
  ]);

  expect(made.verdict).toBe("at-risk");
  expect(made.assumptions.join()).toContain("Karpenter runs here");
});

const configure = (change, ...objects) =>
  outlook({ kind: "configure", setLabels: {}, removeLabels: [], addTaints: [], removeTaints: [], ...change }, [
    node("old-1", { labels: { pool: "web" } }),
    objects,
  ]);
const taint = (effect) => ({ addTaints: [{ key: "gpu", value: "", effect }] });

test("a NoExecute taint evicts whatever does not tolerate it for good, and asks no budget", () => {
  const tolerating = (tolerationSeconds) =>
    app("web", ["old-1"], {
      tolerations: [{ key: "gpu", operator: "Exists", effect: "NoExecute", tolerationSeconds }],
    });

  expect(configure(taint("NoExecute"), app("web", ["old-1"])).fates).toEqual({ "web-0": "pending" });
  expect(
    configure(taint("NoExecute"), node("other-1"), app("web", ["old-1"]), budget("web", { minAvailable: 1 })),
  ).toMatchObject({ completes: "yes", codes: ["pdb-overridden"] });
  expect(configure(taint("NoExecute"), tolerating(undefined)).fates).toEqual({});
  expect(configure(taint("NoExecute"), tolerating(60)).fates).toEqual({ "web-0": "moves" });
});

test("a NoSchedule taint or a lost label moves no pod, but takes a DaemonSet's away", () => {
  const choosy = { nodeSelector: { pool: "web" } };

  expect(configure(taint("NoSchedule"), app("web", ["old-1"]))).toMatchObject({
    verdict: "safe",
    notes: ["cannot-restart"],
  });
  expect(configure({ removeLabels: ["pool"] }, app("web", ["old-1"], choosy)).notes).toEqual(["cannot-restart"]);
  expect(configure({ removeLabels: ["pool"] }, app("logs", ["old-1"], { ...choosy, kind: "DaemonSet" })).codes).toEqual(
    ["daemon-removed"],
  );
});

test.each([
  [6, "MINIMAL"],
  [12, "DEFAULT"],
])(
  "a new node comes in the zone that was just emptied, so %i brokers with volumes survive a %s roll",
  (size, updateStrategy) => {
    const zones = Array.from({ length: size }, (_, index) => "abc"[index % 3]);
    const names = zones.map((_, index) => `old-${index}`);
    const brokers = app("kafka", names, { kind: "StatefulSet", claims: names, ...apartFrom(term("kafka", HOSTNAME)) });
    const objects = zones.flatMap((zone, index) => [node(names[index], { zone }), ...volume(names[index], ZONE, zone)]);

    expect(
      outlook(
        "roll",
        [objects, brokers, budget("kafka", { maxUnavailable: 1 })],
        withOld({ subnets: subnets("abc"), size, updateStrategy }),
      ).verdict,
    ).toBe("safe");
  },
);

test("where the surge is not known, it may be a node for each, over which small pods scatter", () => {
  const names = ["old-1", "old-2", "old-3", "old-4"];
  const objects = [
    names.map((name) => node(name)),
    app("small", Array(4).fill("old-1"), { cpu: "900m" }),
    app("large", names.slice(1), { cpu: "3500m" }),
  ];

  expect(outlook("roll", objects).count("pending")).toBe(3);
  expect(outlook("roll", objects, { maxUnavailable: 1 }).count("pending")).toBeLessThan(3);
});
