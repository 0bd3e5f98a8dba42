import { AutoScaling, paginateDescribeAutoScalingGroups } from "@aws-sdk/client-auto-scaling";
import { CloudFormation, paginateDescribeStacks } from "@aws-sdk/client-cloudformation";
import { paginateDescribeLaunchTemplates } from "@aws-sdk/client-ec2";
import { paginateListAccessEntries } from "@aws-sdk/client-eks";
import { everyPage, refusal } from "../sandbox/harness.ts";
import { cluster, group } from "./files.ts";
import { worldOf } from "./world.ts";

export const AWS_AUTH = "/api/v1/namespaces/kube-system/configmaps/aws-auth";
export const inMode = (authenticationMode) => ({ accessConfig: { authenticationMode } });

/** The managed group `web`, and the self-managed group `own` unless its fields are left out. */
export const webAnd = (own = undefined, rest = {}) =>
  cluster({ managedNodeGroups: [group("web")], nodeGroups: own && [group("own", own)], ...rest });

/** A world with ways to read back what self-managed groups are made of. */
export async function ownWorldOf(document, options = {}) {
  // Whole pages and long sleeps make for far fewer calls.
  const world = await worldOf(document, { latencyMs: 0, ...options });
  world.clock.sleep = async (ms) => world.pass(Math.max(ms, 11_000));
  const { eks, ec2, iam, kube } = world;
  const config = { endpoint: world.endpoint, region: "us-west-2" };
  const [autoScaling, cloudFormation] = [new AutoScaling(config), new CloudFormation(config)];
  const scalingGroups = () =>
    everyPage(paginateDescribeAutoScalingGroups({ client: autoScaling }, {}), "AutoScalingGroups");
  const isCalled =
    (name) =>
    ({ Key, Value }) =>
      Key.endsWith("/nodegroup-name") && Value === name;
  const scalingGroup = async (name = "own") => (await scalingGroups()).find(({ Tags }) => Tags.some(isCalled(name)));
  const namesIn = async (pages, key, field) => (await everyPage(pages, key)).map((item) => item[field] ?? item).sort();

  return {
    ...world,
    autoScaling,
    scalingGroup,
    mapRoles: async () => (await kube.get(AWS_AUTH)).data.mapRoles,
    nodesOf: async (name = "own") =>
      (await kube.nodes()).filter(({ metadata }) =>
        Object.entries(metadata.labels).some(([key, value]) => /\/nodegroup(-name)?$/.test(key) && value === name),
      ),
    /** The template, instance profile and role of a self-managed group. */
    async partsOf(name = "own") {
      const { LaunchTemplate, MixedInstancesPolicy } = await scalingGroup(name);
      const { LaunchTemplateId, Version } =
        LaunchTemplate ?? MixedInstancesPolicy.LaunchTemplate.LaunchTemplateSpecification;
      const reply = await ec2.describeLaunchTemplateVersions({ LaunchTemplateId, Versions: [Version] });
      const data = reply.LaunchTemplateVersions[0].LaunchTemplateData;
      const InstanceProfileName = data.IamInstanceProfile.Arn.split("/").at(-1);
      const { InstanceProfile: profile } = await iam.getInstanceProfile({ InstanceProfileName });
      return { data, profile, role: profile.Roles[0] };
    },
    /** Which of a group's instance profile and role still exist. */
    async leftInIam({ profile: { InstanceProfileName }, role: { RoleName } }) {
      const answers = {
        profile: await refusal(iam.getInstanceProfile({ InstanceProfileName })),
        role: await refusal(iam.getRole({ RoleName })),
      };
      return Object.keys(answers).filter((part) => answers[part] === "accepted");
    },
    /** All that can be listed, by name. */
    inventory: async () => ({
      scalingGroups: (await scalingGroups()).map(({ AutoScalingGroupName }) => AutoScalingGroupName),
      templates: await namesIn(
        paginateDescribeLaunchTemplates({ client: ec2 }, {}),
        "LaunchTemplates",
        "LaunchTemplateName",
      ),
      stacks: await namesIn(paginateDescribeStacks({ client: cloudFormation }, {}), "Stacks", "StackName"),
      entries:
        document.accessConfig?.authenticationMode === "CONFIG_MAP"
          ? []
          : await namesIn(paginateListAccessEntries({ client: eks }, { clusterName: "prod" }), "accessEntries"),
    }),
    /** Applies a file on a new machine, which dies once AWS has taken a call, and never sees the reply. */
    async dieAt(action, file, settings = {}) {
      const death = new AbortController();
      world.onRequest((request) => {
        if (request.action !== action || death.signal.aborted) return;
        world.inject({ action, kind: "lose-reply", times: 1 });
        death.abort();
      });
      const elsewhere = world.newContext({ home: `${world.home}/${action}` });
      return world.apply(file, { ...settings, signal: death.signal }, elsewhere);
    },
  };
}
