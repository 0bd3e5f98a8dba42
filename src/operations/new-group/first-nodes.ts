import { type AutoScalingGroup, DeleteTagsCommand } from "@aws-sdk/client-auto-scaling";
import prettyMs from "pretty-ms";
import { nameOf, readinessOf } from "../../kube/cordon.ts";
import { UNFINISHED_TAG } from "../../model/ownership.ts";
import { some } from "../../model/words.ts";
import { type GroupReach, machinesOf } from "../draining/group-nodes.ts";
import { failed, type Move, waiting } from "../framework/task.ts";
import { JOIN_TIMEOUT_MS, launchFailure } from "../self-managed/scaling-group.ts";

/** Auto Scaling tries again by itself, and a new instance profile or a lack of Spot capacity passes. */
const LAUNCH_TIMEOUT_MS = 2 * 60_000;

/** Gives nothing once a new Auto Scaling group has as many Ready nodes as it should. */
export async function awaitFirstNodes(
  context: GroupReach,
  { DesiredCapacity: wanted = 0 }: AutoScalingGroup,
  waitedMs: number,
): Promise<Move | undefined> {
  const machines = await machinesOf(context);
  const nodes = machines.flatMap(({ node }) => node ?? []);
  const unready = nodes.filter((node) => readinessOf(node).status !== "True");
  const ready = nodes.length - unready.length;
  if (ready >= wanted) return undefined;

  const state = `${ready} of ${wanted} nodes are Ready`;
  const refusal = machines.length < wanted ? await launchFailure(context) : undefined;
  const said = refusal && `Auto Scaling says: ${refusal}`;
  const timeoutMs = said ? LAUNCH_TIMEOUT_MS : JOIN_TIMEOUT_MS;
  if (waitedMs < timeoutMs) return waiting(said ? `${state}. ${said}` : state);

  const absent = machines.filter(({ node }) => !node).map(({ id }) => id);
  const sentences = [
    `After ${prettyMs(timeoutMs, { verbose: true })}, ${state}.`,
    said ?? [],
    !said && absent.length > 0
      ? `These instances run, but have not joined: ${some(absent)}. Check that their subnets reach the cluster's endpoint, EC2 and ECR, that the role has its policies and its access to the cluster, and that the image and its user data bootstrap a node (\`aws ec2 get-console-output --instance-id ${absent[0]}\`).`
      : [],
    unready
      .slice(0, 1)
      .map((node) => `${nameOf(node)} is not Ready: ${readinessOf(node).message ?? "it gives no reason"}.`),
    "The group stays. Fix the cause and apply again, or leave it out and apply with --prune.",
  ];
  return failed(sentences.flat().join(" "));
}

export async function markFinished({ aws, input }: GroupReach): Promise<void> {
  const tag = { ResourceId: input.scalingGroupName, ResourceType: "auto-scaling-group", Key: UNFINISHED_TAG };
  await aws.autoscaling.send(new DeleteTagsCommand({ Tags: [tag] }));
}
