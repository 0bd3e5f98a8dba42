import { expect, test } from "vitest";
import { describeWaves, roundCounter } from "../support/rounds.ts";
import { worldOf } from "../support/world.ts";

const CLUSTER = {
  apiVersion: "eksctl.io/v1alpha5",
  kind: "ClusterConfig",
  metadata: { name: "shop", region: "us-west-2", version: "1.33" },
};

test("held requests are answered in waves, and Kubernetes's count only when asked", async () => {
  const { hold, measureWithin } = roundCounter();
  const { eks, kube, cluster } = await worldOf(CLUSTER, { hold, latencyMs: 0 });
  async function run() {
    await Promise.all([cluster(), cluster()]);
    await kube.get("/api/v1/nodes");
    await eks.listClusters({});
  }

  expect(describeWaves((await measureWithin(2, run)).waves)).toBe("1. eks:DescribeCluster ×2\n2. eks:ListClusters");
  expect(await measureWithin(3, run, { kubernetes: true })).toMatchObject({ depth: 3, calls: 4 });
});
