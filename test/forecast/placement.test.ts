import { expect, test } from "vitest";
import { object } from "../observe/objects.ts";
import { apartFrom, app, beside, budget, HOSTNAME, node, outlook, term, volume, ZONE } from "./clusters.ts";

/** The fate of a pod whose node is deleted, with one other node to go to. */
const fateOf = (settings, other = {}, ...objects) =>
  outlook("delete", [node("old-1"), node("other-1", other), app("web", ["old-1"], settings), objects]).fates["web-0"];

const requiring = (...nodeSelectorTerms) => ({
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
});
const where = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });
const tainted = (effect) => ({ taints: [{ key: "gpu", value: "yes", effect }] });
const port = (rest = {}) => ({ ports: [{ containerPort: 80, hostPort: 80, ...rest }] });
const neighbour = (settings) => app("there", ["other-1"], settings);

test.each([
  ["moves", "just enough cpu", { cpu: "1" }, {}, neighbour({ cpu: "3" })],
  ["pending", "too little cpu", { cpu: "1001m" }, {}, neighbour({ cpu: "3" })],
  ["moves", "room that only a finished pod took", { cpu: "4" }, {}, neighbour({ cpu: "3", phase: "Succeeded" })],
  ["pending", "no pod to spare", {}, { room: { pods: "1" } }, neighbour()],
  ["pending", "a cordon", {}, { unschedulable: true }],
  ["pending", "a dead node", {}, { ready: false }],
  ["pending", "a virtual node", {}, { labels: { type: "virtual-kubelet" } }],
  ["pending", "Fargate", {}, { labels: { "eks.amazonaws.com/compute-type": "fargate" } }],
  ["pending", "a taint", {}, tainted("NoSchedule")],
  ["moves", "a taint that only discourages", {}, tainted("PreferNoSchedule")],
  ["moves", "a tolerated taint", { tolerations: [{ key: "gpu", value: "yes" }] }, tainted("NoExecute")],
  ["pending", "a taint of another value", { tolerations: [{ key: "gpu", value: "no" }] }, tainted("NoExecute")],
  ["pending", "a missing label", { nodeSelector: { disk: "ssd" } }, {}],
  [
    "moves",
    "one of two terms",
    requiring(where("a", "Exists"), where("cores", "Gt", "8")),
    { labels: { cores: "16" } },
  ],
  ["pending", "a number that is not greater", requiring(where("cores", "Gt", "8")), { labels: { cores: "8" } }],
  ["pending", "a label that every object inherits", requiring(where("constructor", "Exists")), {}],
  ["pending", "an empty term", requiring({}), {}],
  ["pending", "a host port that is taken", port(), {}, neighbour(port({ hostIP: "10.0.0.1" }))],
  ["moves", "a host port of another protocol", port(), {}, neighbour(port({ protocol: "UDP" }))],
  ["pending", "its own anti-affinity", apartFrom(term("there", HOSTNAME)), {}, neighbour()],
  ["pending", "another pod's anti-affinity", {}, {}, neighbour(apartFrom(term("web", HOSTNAME)))],
  [
    "moves",
    "anti-affinity within another namespace",
    {},
    {},
    neighbour({ ...apartFrom(term("web", HOSTNAME)), namespace: "x" }),
  ],
  [
    "pending",
    "anti-affinity across namespaces",
    {},
    {},
    neighbour({ ...apartFrom(term("web", HOSTNAME, { namespaceSelector: {} })), namespace: "x" }),
  ],
  ["moves", "zone anti-affinity to the pod that it replaces", apartFrom(term("web", ZONE)), {}],
  ["moves", "affinity that is met", beside(term("there", HOSTNAME)), {}, neighbour()],
  ["pending", "affinity to nothing", beside(term("there", HOSTNAME)), {}],
  ["moves", "affinity only to itself", beside(term("web", HOSTNAME)), {}],
  [
    "pending",
    "two terms that no one pod meets",
    beside(term("there", HOSTNAME), term("also", HOSTNAME)),
    {},
    [neighbour(), app("also", ["other-1"])].flat(),
  ],
  ["moves", "a volume in the same zone", { claims: ["data"] }, {}, volume("data", ZONE, "a")],
  ["pending", "a volume in another zone", { claims: ["data"] }, { zone: "b" }, volume("data", ZONE, "a")],
  [
    "pending",
    "a claim that is being deleted",
    { claims: ["data"] },
    {},
    volume("data", ZONE, "a", { metadata: { deletionTimestamp: "2026-01-01T00:00:00Z" } }),
  ],
  [
    "moves",
    "a claim for one pod, once the old one has gone",
    { claims: ["data"] },
    {},
    volume("data", ZONE, "a", { accessModes: ["ReadWriteOncePod"] }),
  ],
])("a pod %s, given %s", (fate, _, settings, other, objects = []) => {
  expect(fateOf(settings, other, ...objects)).toBe(fate);
});

test("a node takes no more volumes than its driver can attach", () => {
  const limit = (count) =>
    object("storage.k8s.io/v1", "CSINode", "other-1", {
      spec: { drivers: [{ name: "ebs.csi.aws.com", nodeID: "i", allocatable: { count } }] },
    });
  const objects = [...volume("one", ZONE, "a"), ...volume("two", ZONE, "a"), ...neighbour({ claims: ["two"] })];

  expect(fateOf({ claims: ["one"] }, {}, limit(1), ...objects)).toBe("pending");
  expect(fateOf({ claims: ["one"] }, {}, limit(2), ...objects)).toBe("moves");
});

const spreading = (rest = {}) => ({
  topologySpreadConstraints: [{ ...term("web", ZONE), maxSkew: 1, whenUnsatisfiable: "DoNotSchedule", ...rest }],
});

test.each([
  [{}, "blocked"],
  [{ nodeTaintsPolicy: "Honor" }, "safe"],
  [{ nodeTaintsPolicy: "Honor", minDomains: 2 }, "blocked"],
  [{ whenUnsatisfiable: "ScheduleAnyway" }, "safe"],
  [{ maxSkew: 4 }, "safe"],
])("a cordoned zone counts for spreading as %j says, which makes the drain %s", (rest, verdict) => {
  const objects = [
    node("old-1"),
    node("other-1", { zone: "b" }),
    app("web", ["old-1", "old-1", "old-1", "other-1"], spreading(rest)),
  ];

  expect(outlook("delete", [objects, budget("web", { maxUnavailable: 1 })]).verdict).toBe(verdict);
});

test("a pod that waits only for the old zone to go is placed in the end", () => {
  const objects = [node("old-1"), node("other-1", { zone: "b" }), app("web", ["old-1", "other-1"], spreading())];

  expect(outlook("delete", objects)).toMatchObject({
    verdict: "safe",
    notes: ["waits-for-removal"],
    expectations: [{ before: 2, after: 1 }],
  });
});

test("a pod of higher priority pushes the least important one off another node", () => {
  const others = [
    app("low", ["other-1"], { cpu: "2", priority: 1 }),
    app("mid", ["other-1"], { cpu: "2", priority: 5 }),
  ];
  const fates = (settings) =>
    outlook("delete", [node("old-1"), node("other-1"), others, app("web", ["old-1"], { cpu: "2", ...settings })]).fates;

  expect(fates({ priority: 9 })).toEqual({ "web-0": "moves", "low-0": "pending" });
  expect(fates({ priority: 1 })).toEqual({ "web-0": "pending" });
  expect(fates({ priority: 9, preemptionPolicy: "Never" })).toEqual({ "web-0": "pending" });
});

test("preemption spares a pod that a budget guards, if it can", () => {
  const others = [
    app("low", ["other-1"], { cpu: "2", priority: 1 }),
    app("mid", ["other-1"], { cpu: "2", priority: 5, preemptionPolicy: "Never" }),
  ];
  const remove = (cpu) =>
    outlook("delete", [
      node("old-1"),
      node("other-1"),
      others,
      budget("low", { minAvailable: 1 }),
      app("web", ["old-1"], { cpu, priority: 9 }),
    ]);

  expect(remove("2").fates).toEqual({ "web-0": "moves", "mid-0": "pending" });
  expect(remove("4").codes).toContain("pdb-overridden");
});

test("small pods that arrive first can leave no node for a large one", () => {
  const objects = [
    node("old-1", { room: { cpu: "8" } }),
    node("other-1"),
    node("other-2"),
    app("small", ["old-1", "old-1"], { cpu: "2" }),
  ];

  const made = outlook("delete", [objects, app("large", ["old-1"], { cpu: "3" })]);

  expect(made).toMatchObject({ verdict: "at-risk", completes: "yes", fates: { "large-0": "pending" } });
  expect(made.findings[0].message).toMatch(/2 nodes without room for 3000m cpu\. This happens in \d+ of/);
});

test("a pod that was Pending takes the new node's room, which hurts unless it is a sibling", () => {
  const full = { cpu: "3" };

  expect(outlook("roll", [node("old-1"), app("web", ["old-1"], full), app("queued", [null], full)]).fates).toEqual({
    "web-0": "pending",
  });
  expect(outlook("roll", [node("old-1"), app("web", ["old-1", null], full)]).verdict).toBe("safe");
});

test("pods on one node that share an EBS volume may be parted", () => {
  const sharing = (nodes) =>
    outlook("roll", [
      node("old-1"),
      node("old-2"),
      volume("data", ZONE, "a"),
      app("web", nodes, { claims: ["data", "data"] }),
    ]);

  expect(sharing(["old-1", "old-1"]).codes).toEqual(["volume-shared"]);
  expect(sharing(["old-1", "old-2"]).verdict).toBe("safe");
});

test("a Pending pod that fits is placed before the drain asks its budget", () => {
  expect(
    outlook("delete", [node("old-1"), node("other-1"), app("web", ["old-1", null]), budget("web", { minAvailable: 1 })])
      .verdict,
  ).toBe("safe");
});
