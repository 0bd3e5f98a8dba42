import { afterAll, beforeAll, describe, expect, test } from "vitest";
import {
  among,
  boundClaim,
  budget,
  CLAIM_TEMPLATES,
  container,
  DEDICATED,
  EBS_ZONE,
  GROUP,
  HOSTNAME,
  manifest,
  node,
  workload,
} from "../../bench/differential/manifests.ts";
import { play } from "../../bench/differential/play/play.ts";
import { Stage } from "../../bench/differential/play/stage.ts";
import { KUBECTL_COMMAND } from "../../src/cli/kubectl-command.ts";
import { kubeconfig } from "../../src/sandbox/kubernetes/access.ts";
import { PHASE_ANNOTATION, READY_ANNOTATION } from "../../src/sandbox/kubernetes/steering.ts";
import { daytwo, start } from "../support/cli.ts";
import { scratch } from "../support/files.ts";

let stage;
beforeAll(async () => {
  stage = await Stage.start();
});
afterAll(() => stage?.close());

/** Builds a cluster, forecasts a change to its group `old` as a user would, and then really makes the change. */
async function rehearse(kind, objects) {
  await stage.build(objects);
  const { path, write } = scratch();
  const [kubectl, ...args] = KUBECTL_COMMAND.split(" ");
  const env = { KUBECONFIG: write("kubeconfig", kubeconfig(new Map([["test", stage.cluster.access]]))), HOME: path };
  const dump = await start(kubectl, args, { env });
  expect(dump.code, dump.stderr).toBe(0);
  const snapshot = write("dump.json", dump.stdout);
  const run = await daytwo(["forecast", kind, "--snapshot", snapshot, "--node-group", "old", "-o", "json"]);
  const { verdict, completes, findings, pods } = run.json();

  const nodes = objects.map(({ metadata }) => metadata.name).filter((name) => name.startsWith("old-"));
  const real = await play(stage, { change: { kind }, objects }, { nodes, pace: "steady" });
  return {
    forecast: { verdict, completes, code: run.code },
    fatesOf: (app) => pods.filter(({ name }) => name.startsWith(app)).map(({ fate }) => fate),
    alarms: JSON.stringify(findings.filter(({ severity }) => severity !== "note")),
    really: { completes: real.completes, harms: real.harms.map((harm) => `${harm.kind} ${harm.workload}`) },
    details: real.harms.map(({ detail }) => detail).join("\n"),
  };
}

const SAFE = {
  forecast: { verdict: "safe", completes: "yes", code: 0 },
  alarms: "[]",
  really: { completes: true, harms: [] },
};
const blockedBy = (app) => ({
  forecast: { verdict: "blocked", completes: "no", code: 3 },
  really: { completes: false, harms: [`blocks ${app}`] },
});

function expectNamed({ alarms }, ...names) {
  for (const name of names) expect(alarms).toContain(name);
}

const oldNode = (fields = {}) => node("old-1", { group: "old", ...fields });
const otherNode = (name = "general-1", fields = {}) => node(name, { group: "general", ...fields });
const guard = (name, app, fields) => budget(name, { selector: { matchLabels: { app } }, ...fields });
const PREFERS_OLD = {
  nodeAffinity: {
    preferredDuringSchedulingIgnoredDuringExecution: [
      { weight: 100, preference: { matchExpressions: [among(GROUP, "old")] } },
    ],
  },
};

describe("a budget that needs one pod", () => {
  const mesh = (fields) => [workload("Deployment", "mesh", fields), guard("keep-mesh", "mesh", { minAvailable: 1 })];

  test("blocks the roll of its only replica's group", async () => {
    const result = await rehearse("roll", [oldNode(), ...mesh({ replicas: 1 })]);

    expect(result).toMatchObject(blockedBy("mesh"));
    expect(result.fatesOf("mesh")).toEqual(["blocks"]);
    expectNamed(result, "shop/mesh-", "old-1", "shop/keep-mesh");
    expect(result.details).toContain("keep-mesh");
  });

  test("is no obstacle when that replica is on another group", async () => {
    const pod = { nodeSelector: { [GROUP]: "general" } };
    const result = await rehearse("roll", [oldNode(), otherNode(), ...mesh({ pod })]);

    expect(result).toMatchObject(SAFE);
    expect(result.fatesOf("mesh")).toEqual([]);
  });

  test("is no obstacle with two replicas", async () => {
    const result = await rehearse("roll", [oldNode(), ...mesh({ replicas: 2 })]);

    expect(result).toMatchObject(SAFE);
    expect(result.fatesOf("mesh")).toEqual(["moves", "moves"]);
  });
});

describe("two budgets with the same selector", () => {
  const withSecondIn = (namespace) => [
    oldNode(),
    workload("Deployment", "web", { replicas: 3 }),
    guard("from-chart", "web", { maxUnavailable: 1 }),
    guard("from-policy", "web", { maxUnavailable: 1, namespace }),
  ];

  test("block every eviction, though each allows one", async () => {
    const result = await rehearse("roll", withSecondIn("shop"));

    expect(result).toMatchObject(blockedBy("web"));
    expect(result.fatesOf("web")).toEqual(["blocks", "blocks", "blocks"]);
    expectNamed(result, "shop/from-chart", "shop/from-policy");
    expect(result.details).toContain("more than one PodDisruptionBudget");
  });

  test("do not meet across namespaces", async () => {
    const result = await rehearse("roll", withSecondIn("data"));

    expect(result).toMatchObject(SAFE);
    expect(result.fatesOf("web")).toEqual(["moves", "moves", "moves"]);
  });
});

describe("an app whose pods are all crashing", () => {
  const crashing = (unhealthyPodEvictionPolicy) => [
    oldNode(),
    workload("Deployment", "api", { replicas: 2, annotations: { [READY_ANNOTATION]: "false" } }),
    guard("keep-api", "api", { maxUnavailable: 1, unhealthyPodEvictionPolicy }),
  ];

  test("blocks the roll", async () => {
    const result = await rehearse("roll", crashing(undefined));

    expect(result).toMatchObject(blockedBy("api"));
    expect(result.fatesOf("api")).toEqual(["blocks", "blocks"]);
    expectNamed(result, "shop/api", "shop/keep-api", "AlwaysAllow");
  });

  test("moves when its budget always lets unhealthy pods go", async () => {
    const result = await rehearse("roll", crashing("AlwaysAllow"));

    expect(result).toMatchObject(SAFE);
    expect(result.fatesOf("api")).toEqual(["moves", "moves"]);
  });
});

describe("tolerations", () => {
  const everything = { tolerations: [{ operator: "Exists", effect: "NoSchedule" }] };
  // It is evicted first, and leaves the old node the emptier one, which the scheduler prefers.
  const bulky = (pod = {}) =>
    workload("Deployment", "bulky", { pod: { ...pod, containers: [container("main", { cpu: "3", memory: "12Gi" })] } });

  test("for every taint let a Deployment's pod return to the node being drained", async () => {
    const result = await rehearse("roll", [oldNode(), bulky(), workload("Deployment", "typha", { pod: everything })]);

    expect(result.forecast).toEqual({ verdict: "at-risk", completes: "maybe", code: 3 });
    expectNamed(result, "shop/typha", "tolerat");
    expect(result.fatesOf("bulky")).toEqual(["moves"]);
    expect(result.really).toEqual({ completes: false, harms: ["returns typha"] });
  });

  test("for every taint are harmless in a DaemonSet", async () => {
    const result = await rehearse("roll", [oldNode(), bulky(), workload("DaemonSet", "typha", { pod: everything })]);

    expect(result).toMatchObject(SAFE);
    expect(result.fatesOf("typha")).toEqual(["stays"]);
  });

  test("for the group's own taint are harmless", async () => {
    const taints = [{ key: DEDICATED, value: "network", effect: "NoSchedule" }];
    const pod = { tolerations: taints };
    const result = await rehearse("roll", [oldNode({ taints }), bulky(pod), workload("Deployment", "typha", { pod })]);

    expect(result).toMatchObject(SAFE);
    expect(result.fatesOf("typha")).toEqual(["moves"]);
  });
});

describe("a budget that lets no CI pod be disturbed", () => {
  const untouchable = guard("keep-builds", "build", { minAvailable: 1000 });

  test("blocks the roll unless they finish", async () => {
    const result = await rehearse("roll", [oldNode(), workload("Job", "build", { replicas: 2 }), untouchable]);

    expect(result).toMatchObject(blockedBy("build"));
    expect(result.fatesOf("build")).toEqual(["blocks", "blocks"]);
    expectNamed(result, "shop/build", "shop/keep-builds", "finish");
  });

  test("is no obstacle once they have", async () => {
    const finished = workload("Pod", "build", { annotations: { [PHASE_ANNOTATION]: "Succeeded" } });
    const result = await rehearse("roll", [oldNode(), finished, untouchable]);

    expect(result).toMatchObject(SAFE);
    expect(result.fatesOf("build")).toEqual(["stays"]);
  });
});

describe("a pod whose volume is in one zone", () => {
  const search = [
    oldNode({ zone: "us-west-2c" }),
    otherNode("general-1", { zone: "us-west-2a" }),
    ...boundClaim("data-search-0", { requirement: among(EBS_ZONE, "us-west-2c") }),
    workload("StatefulSet", "search", { volumeClaimTemplates: CLAIM_TEMPLATES }),
  ];

  test("is stranded by a change that succeeds and leaves no node there", async () => {
    const result = await rehearse("delete", search);

    expect(result.forecast).toEqual({ verdict: "at-risk", completes: "yes", code: 3 });
    expect(result.fatesOf("search")).toEqual(["pending"]);
    expectNamed(result, "shop/search", "us-west-2c");
    expect(result.really).toEqual({ completes: true, harms: ["pending search"] });
    expect(result.details).toContain("PersistentVolume's node affinity");
  });

  test("moves when the new node is in that zone", async () => {
    const result = await rehearse("roll", search);

    expect(result).toMatchObject(SAFE);
    expect(result.fatesOf("search")).toEqual(["moves"]);
  });
});

// Nothing here can answer a webhook, so it gates a namespace that gets no pods, and its endpoints speak for it.
describe("a webhook that fails closed", () => {
  const hook = {
    name: "pods.policy.example.test",
    failurePolicy: "Fail",
    sideEffects: "None",
    admissionReviewVersions: ["v1"],
    clientConfig: { service: { namespace: "shop", name: "policy" } },
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "kube-system" } },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
  };
  const servedBy = (pod) => [
    oldNode(),
    otherNode("general-1"),
    otherNode("general-2"),
    workload("Deployment", "policy", { replicas: 2, pod }),
    manifest(
      "Service",
      { name: "policy", namespace: "shop" },
      { spec: { selector: { app: "policy" }, ports: [{ port: 443 }] } },
    ),
    manifest("ValidatingWebhookConfiguration", { name: "gatekeeper" }, { webhooks: [hook] }),
  ];
  const readyBackends = async () =>
    (await stage.cluster.list("EndpointSlice"))
      .filter(({ metadata }) => metadata.labels["kubernetes.io/service-name"] === "policy")
      .flatMap(({ endpoints }) => endpoints ?? [])
      .filter(({ conditions }) => conditions.ready)
      .map(({ nodeName }) => nodeName)
      .sort();

  test("loses its last backend with the only group that can run it", async () => {
    const result = await rehearse("delete", servedBy({ nodeSelector: { [GROUP]: "old" } }));

    expect(result.forecast.code).toBe(3);
    expect(result.fatesOf("policy")).toEqual(["pending", "pending"]);
    expectNamed(result, "gatekeeper", "shop/policy", "kube-system");
    expect(result.really).toEqual({ completes: true, harms: ["pending policy"] });
    await expect.poll(readyBackends, { timeout: 60_000 }).toEqual([]);
  });

  test("is safe when a backend stays on another group", async () => {
    const apart = { labelSelector: { matchLabels: { app: "policy" } }, topologyKey: HOSTNAME };
    const podAntiAffinity = { requiredDuringSchedulingIgnoredDuringExecution: [apart] };
    const result = await rehearse("delete", servedBy({ affinity: { ...PREFERS_OLD, podAntiAffinity } }));

    expect(result).toMatchObject(SAFE);
    expect(result.fatesOf("policy")).toEqual(["moves"]);
    await expect.poll(readyBackends, { timeout: 60_000 }).toEqual(["general-1", "general-2"]);
  });
});
