import { describe, expect, test } from "vitest";
import { readAutoscalers, whoScales } from "../../src/fleet/autoscaler.ts";
import { describeGroup, listBudgets } from "../../src/fleet/describe.ts";
import { missingOfferings } from "../../src/fleet/offerings.ts";
import { barePod, budget, deployment, inPhase } from "../sandbox/manifests.ts";
import { cluster, group } from "../support/files.ts";
import { alter, namesOf, sharedFleet } from "./fleet.ts";

const on = (pool, pod = {}) => ({ nodeSelector: { pool }, ...pod });
const pool = (name, fields = {}) => group(name, { labels: { pool: name }, ...fields });
const inSystem = (object) => ({ ...object, metadata: { ...object.metadata, namespace: "kube-system" } });
const IMAGE = "registry.k8s.io/autoscaling/cluster-autoscaler:v1.33.0";
const DISCOVERY =
  "--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/prod";

const world = sharedFleet(
  [
    cluster({
      availabilityZones: ["us-west-2a", "us-west-2b"],
      managedNodeGroups: [pool("web"), pool("web-spot", { spot: true, instanceTypes: ["m5.large", "c5.large"] })],
      nodeGroups: [pool("own", { instanceType: "r5.large" })],
    }),
  ],
  {
    workloads: [
      deployment("front", 3, on("web")),
      budget("front", { minAvailable: 2 }),
      deployment("mesh", 1, on("web", { priorityClassName: "system-cluster-critical" })),
      budget("mesh", { minAvailable: 1 }),
      barePod("done", on("web", { annotations: inPhase("Succeeded") })),
      inSystem(deployment("scaler", 1, on("web", { containers: [{ name: "main", image: IMAGE, args: [DISCOVERY] }] }))),
      deployment("batch", 2, on("own")),
      budget("batch", { maxUnavailable: 0 }),
      budget("nothing", { minAvailable: 1 }),
    ],
    limits: {
      notOffered: [
        { type: "c5.large", zone: "us-west-2b" },
        { type: "r5.large", zone: "us-west-2a" },
        { type: "m5.large", zone: "us-west-2c" },
      ],
    },
  },
);
// Without --show-workloads, Kubernetes gets only a few real seconds, which a busy machine could miss.
const details = (name, options = {}) =>
  world.visit((at) => describeGroup(at, name, { showWorkloads: true, ...options }));

describe("describe", () => {
  test("tells a group's images, scaling, health and workloads", async () => {
    const web = await details("web");
    expect(web).toMatchObject({
      name: "web",
      amiType: "AL2023_x86_64_STANDARD",
      capacityType: "ON_DEMAND",
      latestAmi: web.currentAmi,
      readyNodes: 2,
      health: "PASS",
      instances: null,
      errors: undefined,
    });
    expect(web.scaling).toEqual({
      desiredSize: 2,
      minSize: 1,
      maxSize: 4,
      autoScaling: true,
      autoScalingKnown: true,
      autoScalingReason: "kube-system/scaler manages it.",
    });
    expect(web.workloads).toMatchObject({
      known: true,
      totalPods: 5,
      criticalPods: 2,
      podDisruption: "2 PDBs observed, 1 allowing no disruption",
      budgets: [
        { name: "front", podsInGroup: 3, atRisk: false },
        { name: "mesh", podsInGroup: 1, atRisk: true },
      ],
    });
  });

  test("lists the instances", async () => {
    const { instances, capacityType, currentAmi } = await details("web-spot", { showInstances: true });
    const expected = world.scalingGroup("web-spot").instances.map(({ id, type, subnet }) => ({
      instanceId: id,
      instanceType: type,
      launchTime: "2026-07-01T00:00:00.000Z",
      lifecycle: "spot",
      state: "running",
      availabilityZone: subnet.zone,
      ami: currentAmi,
    }));
    expect(capacityType).toBe("SPOT");
    expect(instances).toHaveLength(2);
    expect(instances).toEqual(expect.arrayContaining(expected));
  });

  test("takes a self-managed group, which the autoscaler does not discover", async () => {
    expect(await details("own", { showInstances: true })).toMatchObject({
      kind: "self-managed",
      amiType: "AL2023_x86_64_STANDARD",
      scaling: { autoScaling: false, autoScalingKnown: true },
      instances: Array(2).fill({ instanceType: "r5.large", lifecycle: "on-demand" }),
      workloads: { totalPods: 2, criticalPods: 0 },
    });
  });

  test("shows EKS's health issues", async () => {
    alter(world.record().nodeGroups.get("web"), { issues: [{ code: "AccessDenied", message: "No access." }] });
    expect(await details("web")).toMatchObject({
      status: "DEGRADED",
      health: "FAIL",
      healthIssues: [expect.stringMatching(/AccessDenied.*No access/)],
    });
  });

  test("does without Kubernetes, unless workloads are asked for", async () => {
    for (const action of ["list nodes", "list deployments"]) world.fail("deny", action);
    const unknown = { readyKnown: false, scaling: { autoScalingKnown: false }, workloads: { known: false } };
    expect(await details("web", { showWorkloads: false })).toMatchObject({ ...unknown, errors: undefined });
    expect(await details("web")).toMatchObject({ ...unknown, errors: [expect.stringContaining("nodes")] });
  });

  test("takes only a whole name", async () => {
    await expect(details("spot")).rejects.toThrow("prod has no node group spot. Its groups are: own, web, web-spot.");
  });

  test("fails for a group that cannot be read", async () => {
    world.fail("deny", "DescribeNodegroup");
    await expect(details("web")).rejects.toThrow("eks:DescribeNodegroup");
  });
});

test.each([
  ["names it", { args: ["--nodes=1:4:asg-1"] }, true],
  ["names another", { args: ["--nodes=1:4:asg-10"] }, false],
  ["discovers it", { command: ["./ca", DISCOVERY] }, true],
  ["discovers another cluster's", { args: [`${DISCOVERY}-2`] }, false],
  ["names it by a variable", { args: ["--nodes=1:4:$(ASG)"], env: [{ name: "ASG", value: "asg-1" }] }, true],
  ["names one by a secret", { args: ["--nodes=1:4:$(ASG)"], env: [{ name: "ASG", valueFrom: {} }] }, undefined],
  ["has no pod that is ready", { args: [DISCOVERY], readyReplicas: 0 }, false],
  ["is another program", { args: [DISCOVERY], image: "registry.k8s.io/cluster-proportional-autoscaler:v1" }, false],
  ["has no room", { args: [DISCOVERY], maxSize: 1 }, false],
])(
  "whether a group is scaled by an autoscaler that %s",
  async (_, { readyReplicas = 1, maxSize = 4, ...container }, scales) => {
    const running = {
      ...deployment("scaler", 1, { containers: [{ image: IMAGE, ...container }] }),
      status: { readyReplicas },
    };
    const Tags = ["enabled", "prod"].map((key) => ({ Key: `k8s.io/cluster-autoscaler/${key}`, Value: "true" }));
    const autoscalers = await readAutoscalers({ pages: () => [[running]] });
    expect(
      whoScales({ minSize: 1, maxSize, scalingGroup: { AutoScalingGroupName: "asg-1", Tags } }, autoscalers)[0],
    ).toBe(scales);
  },
);

describe("budgets", () => {
  test("of the cluster are at risk only if they have pods and let none go", async () => {
    const budgets = await world.visit((at) => listBudgets(at));
    expect(namesOf(budgets)).toEqual(["batch", "front", "mesh", "nothing"]);
    expect(namesOf(budgets.filter(({ atRisk }) => atRisk))).toEqual(["batch", "mesh"]);
  });

  test("of a group are those with pods on it", async () => {
    expect(await world.visit((at) => listBudgets(at, "own"))).toEqual([
      {
        namespace: "shop",
        name: "batch",
        disruptionsAllowed: 0,
        currentHealthy: 2,
        desiredHealthy: 2,
        expectedPods: 2,
        atRisk: true,
        podsInGroup: 2,
      },
    ]);
  });

  test("that cannot be read are an error, and no empty list", async () => {
    world.fail("deny", "list poddisruptionbudgets");
    await expect(world.visit((at) => listBudgets(at, "own"))).rejects.toThrow("poddisruptionbudgets");
  });
});

describe("offerings", () => {
  test("are checked for every type of every group, in its own zones", async () => {
    expect(await world.visit((at) => missingOfferings(at))).toEqual([
      { nodegroup: "own", instanceType: "r5.large", availabilityZone: "us-west-2a" },
      { nodegroup: "web-spot", instanceType: "c5.large", availabilityZone: "us-west-2b" },
    ]);
    expect(await world.visit((at) => missingOfferings(at, "web"))).toEqual([]);
  });

  test("are an error if a group cannot be read", async () => {
    world.fail("deny", "DescribeNodegroup", 1);
    await expect(world.visit((at) => missingOfferings(at))).rejects.toThrow("eks:DescribeNodegroup");
  });
});
