import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { EC2 } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import { IAM } from "@aws-sdk/client-iam";
import { SSM } from "@aws-sdk/client-ssm";
import { STS } from "@aws-sdk/client-sts";
import { onTestFinished } from "vitest";
import { startSandbox } from "../../src/sandbox/index.ts";

export const UPDATE_MS = 600_000;

/** A sandbox on a clock that moves only when told, with SDK clients that never retry. It closes with the test. */
export async function sandboxOf(clusters, options = {}) {
  const seeds = [clusters].flat();
  let now = Date.UTC(2026, 6, 1);
  const pass = (ms = UPDATE_MS) => {
    now += ms;
  };
  const clock = { now: () => now, sleep: async (ms) => pass(ms) };
  const sandbox = await startSandbox({ clusters: seeds, clock, updateTimeMs: UPDATE_MS, ...options });
  onTestFinished(() => sandbox.close());

  const config = { endpoint: sandbox.endpoint, region: seeds[0]?.region ?? "us-west-2", maxAttempts: 1 };
  const eks = new EKS(config);
  const ec2 = new EC2(config);
  const autoScaling = new AutoScaling(config);
  const clusterName = seeds[0]?.name;
  const group = async (nodegroupName) => (await eks.describeNodegroup({ clusterName, nodegroupName })).nodegroup;

  return {
    ...sandbox,
    config,
    eks,
    ec2,
    autoScaling,
    iam: new IAM(config),
    ssm: new SSM(config),
    sts: new STS(config),
    pass,
    group,
    cluster: async () => (await eks.describeCluster({ name: clusterName })).cluster,
    addon: async (addonName) => (await eks.describeAddon({ clusterName, addonName })).addon,
    /** Lets an update run its time, and returns how it ended. */
    async finish(started, owner = {}) {
      const { update } = await started;
      pass();
      return (await eks.describeUpdate({ name: clusterName, updateId: update.id, ...owner })).update;
    },
    async templateData(id, version) {
      const reply = await ec2.describeLaunchTemplateVersions({ LaunchTemplateId: id, Versions: [version] });
      return reply.LaunchTemplateVersions[0].LaunchTemplateData;
    },
    async scalingGroupTagged(key, value) {
      const reply = await autoScaling.describeAutoScalingGroups({ Filters: [{ Name: `tag:${key}`, Values: [value] }] });
      return reply.AutoScalingGroups[0];
    },
  };
}

/** How a call was refused, as `STATUS Name: message`. */
export const refusal = (call) =>
  call.then(
    () => "accepted",
    (error) => `${error.$metadata?.httpStatusCode} ${error.name}: ${error.message}`,
  );

export async function everyPage(paginator, key) {
  const items = [];
  for await (const page of paginator) items.push(...page[key]);
  return items;
}

export const tagsOf = ({ Tags }) => Object.fromEntries(Tags.map(({ Key, Value }) => [Key, Value]));
