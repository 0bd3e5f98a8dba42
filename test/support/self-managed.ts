import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { expect } from "vitest";
import { budget, deployment } from "../sandbox/manifests.ts";
import { cluster, group } from "./files.ts";
import { worldOf } from "./world.ts";

export const ZONES = ["us-west-2a", "us-west-2b", "us-west-2c"];
export const API = [deployment("api", 4), budget("api", { maxUnavailable: 1 })];

/** A cluster with one self-managed group, `own`. */
export const withOwn = (fields = {}, rest = {}) => cluster({ nodeGroups: [group("own", fields)], ...rest });

/** A world, with ways to read the Auto Scaling group of `own` and its instances. */
export async function ownWorld(file, sandboxOptions = {}) {
  const world = await worldOf(file, sandboxOptions);
  const autoScaling = new AutoScaling({ endpoint: world.endpoint, region: "us-west-2" });
  const scalingGroup = async (name = "own") => {
    const Filters = [{ Name: "tag:alpha.eksctl.io/nodegroup-name", Values: [name] }];
    return (await autoScaling.describeAutoScalingGroups({ Filters })).AutoScalingGroups[0];
  };
  const instances = async () => {
    const all = [];
    for (const { InstanceId } of (await scalingGroup()).Instances) {
      all.push((await world.ec2.describeInstances({ InstanceIds: [InstanceId] })).Reservations[0].Instances[0]);
    }
    return all;
  };
  const named = { AutoScalingGroupName: (await scalingGroup()).AutoScalingGroupName };
  return {
    ...world,
    autoScaling,
    named,
    scalingGroup,
    instances,
    ids: async () => (await scalingGroup()).Instances.map(({ InstanceId }) => InstanceId).sort(),
    zones: async () => (await scalingGroup()).Instances.map(({ AvailabilityZone }) => AvailabilityZone).sort(),
    kinds: async () => (await instances()).map(({ InstanceLifecycle = "on-demand" }) => InstanceLifecycle).sort(),
    minors: async () => (await world.kube.nodes()).map(({ status }) => status.nodeInfo.kubeletVersion.slice(1, 5)),
    /** Lets minutes pass with each look at the group, so that a timeout takes few of them. */
    hurry: () => world.onRequest(({ action }) => action === "DescribeAutoScalingGroups" && world.pass(180_000)),
    /** Expects the group to have these sizes, and it and its nodes to bear no trace of a roll. */
    async expectAtRest(DesiredCapacity, MaxSize, suspended = []) {
      const found = await scalingGroup();
      expect(found).toMatchObject({ DesiredCapacity, MaxSize, Instances: { length: DesiredCapacity } });
      expect(found.SuspendedProcesses.map(({ ProcessName }) => ProcessName)).toEqual(suspended);
      expect(JSON.stringify(found)).not.toMatch(/daytwo\.io\/roll|"ProtectedFromScaleIn":true/);
      expect(JSON.stringify(await world.kube.nodes())).not.toMatch(/daytwo\.io\/|unschedulable|scale-down-disabled/);
    },
  };
}

/** Runs an apply until its progress says something, and leaves it there. */
export async function applyUntilDetail(world, file, pattern, options = {}) {
  const stop = new AbortController();
  const onProgress = ({ tasks }) => tasks.some(({ detail }) => pattern.test(detail ?? "")) && stop.abort();
  const taskset = await world.apply(file, { ...options, signal: stop.signal, onProgress });
  expect(taskset.status).toBe("running");
  return taskset.id;
}

export const share = (percentage, base = 0) => ({
  onDemandBaseCapacity: base,
  onDemandPercentageAboveBaseCapacity: percentage,
});
