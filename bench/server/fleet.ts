import { readOne } from "../../src/engine/files.ts";
import { systemClock } from "../../src/model/clock.ts";
import { startSandbox } from "../../src/sandbox/index.ts";
import { budget, deployment } from "../../test/sandbox/manifests.ts";
import { cluster, group, yamlOf } from "../../test/support/files.ts";

const LATENCY_MS = 20;
const REGIONS = ["us-west", "us-east", "eu-west", "ap-northeast", "ap-southeast"].flatMap((area) => [
  `${area}-1`,
  `${area}-2`,
]);
/** The sandbox has one thread, which all the rolls at once would hold up for longer than its clients wait. */
const ROLLS_PER_BATCH = 10;

/** Each has a group that EKS rolls, and one in ten also has a group that daytwo rolls itself. */
export const clustersOf = (prefix, count) =>
  Array.from({ length: count }, (_, index) => ({
    name: `${prefix}-${index}`,
    region: REGIONS[Math.floor(index / 10) % REGIONS.length],
    hasOwn: index % 10 === 0,
  }));

export const fileOf = ({ name, region, hasOwn }, version) =>
  yamlOf(
    cluster({
      metadata: { name, region },
      managedNodeGroups: [group("web", { version })],
      ...(hasOwn && { nodeGroups: [group("own", { version })] }),
    }),
  );

/** A sandbox whose clusters are due for a roll. */
export async function startFleet(clusters) {
  const calls = { all: 0, rolls: 0 };
  let aheadMs = 0;
  const sandbox = await startSandbox({
    clock: { ...systemClock, now: () => systemClock.now() + aheadMs },
    clusters: clusters.map((each) => readOne([{ name: "cluster.yaml", text: fileOf(each, "1.32") }]).desired),
    workloads: [deployment("api", 4), budget("api", { maxUnavailable: 1 })],
    latencyMs: LATENCY_MS,
    onRequest({ action }) {
      calls.all++;
      if (action === "UpdateNodegroupVersion") calls.rolls++;
    },
  });
  const updatesOf = ({ name }) => sandbox.cloud.clustersNamed(name)[0].nodeGroups.get("web").updates;
  const stall = (times) => sandbox.inject({ kind: "stall-update", action: "UpdateNodegroupVersion", times });

  return {
    sandbox,
    calls,
    isRolling: (each) => updatesOf(each).some(({ status }) => status === "InProgress"),

    skip(ms) {
      aheadMs += ms;
    },

    /** Keeps so many rolls from ending. Each function that it gives lets a batch of them go on. */
    holdRolls: (count) => Array.from({ length: Math.ceil(count / ROLLS_PER_BATCH) }, () => stall(ROLLS_PER_BATCH)),

    /** What has been done to a cluster, by the sandbox's own record. */
    async recordOf(each) {
      const [{ nodeGroups, kubernetes }] = sandbox.cloud.clustersNamed(each.name);
      const items = async (path) => (await kubernetes.send({ method: "GET", path })).body.items;
      const nodes = await items("/api/v1/nodes");
      const scalingGroups = [...sandbox.cloud.region(each.region).autoScalingGroups.values()];
      const own = scalingGroups.filter(({ kubelet }) => kubelet?.cluster === each.name);
      return {
        updates: updatesOf(each).map(({ type, status }) => `${type} ${status}`),
        groups: [nodeGroups.get("web").autoScalingGroup, ...own].map(({ launches, sizes, suspended, template }) => ({
          launches,
          sizes,
          suspended,
          templateVersion: template.number,
        })),
        minors: nodes.map(({ status }) => status.nodeInfo.kubeletVersion.slice(1, 5)),
        cordons: nodes.filter((node) => /daytwo\.io\/|unschedulable/.test(JSON.stringify(node))).length,
        leases: (await items("/apis/coordination.k8s.io/v1/leases")).length,
      };
    },
  };
}
