import { type Nodegroup, UpdateNodegroupVersionCommand } from "@aws-sdk/client-eks";
import { z } from "zod";
import { given } from "../../aws/errors.ts";
import { isMixed, launchOf, unfinishedRoll } from "../../aws/rolls.ts";
import { scalingGroupBehind } from "../../aws/scaling-groups.ts";
import { type EksUpdate, rollsTo } from "../../model/updates.ts";
import { awaitRolls, keepTurn } from "../draining/turn.ts";
import { adoptionSchema } from "../framework/adoption.ts";
import { eksUpdate, type Request, type Share } from "../framework/eks-update.ts";
import { describeGroup, groupNames, whenGroupIsSettled } from "../framework/group-state.ts";
import { failed, type Move, type Reach, succeeded, type Task, type TaskContext } from "../framework/task.ts";
import { templateEditSchema } from "../template/edit.ts";
import { ensureVersion, successorOf, type TemplateReference } from "../template/version.ts";
import { type RollMemo, watchRoll } from "./progress.ts";
import { isOlder } from "./route.ts";
import { endingTurn, turnToRoll } from "./turn.ts";

export const rollInput = adoptionSchema.extend({
  /** Both are left out for a custom AMI. */
  version: z.string().optional(),
  release: z.string().optional(),
  /** From the version that the group ran when it was planned, to one of the user's or to one with an edit. */
  template: z.object({ id: z.string(), version: z.string(), to: z.union([z.string(), templateEditSchema]) }).optional(),
  parallel: z.number(),
  force: z.boolean().optional(),
});
export type RollInput = z.infer<typeof rollInput>;

type Context = TaskContext<RollInput, RollMemo>;

/** Has EKS replace a managed group's nodes, in one update for the image and the launch template together. */
export const rollTask: Task<RollInput, RollMemo> = endingTurn(
  eksUpdate<RollInput, RollMemo>({
    type: "VersionUpdate",
    of: "nodegroup",
    adoption: { planned: ({ adopts }) => adopts, shareOf: shareOfRoll },

    async watch(context, update) {
      const [state] = await Promise.all([watchRoll(context, update), keepTurn(context).catch(() => false)]);
      return state;
    },

    async look(outer) {
      const before = await requestOf(outer);
      if ("status" in before) return before;
      const context = await turnToRoll(outer);
      return "status" in context ? context : requestOf(context);
    },
  }),
);

const requestOf = (context: Context): Promise<Move | Request> =>
  whenGroupIsSettled(context, async (group) => {
    const { aws, target, input } = context;
    const { version, release, template, force } = input;
    const present = { version: given(group.version, "the group's version"), release: group.releaseVersion };
    const behind = version !== undefined && isOlder(present, { version, release });

    const running = group.launchTemplate;
    const pending = template && running?.id === template.id && running.version === template.version;
    if (
      template &&
      !pending &&
      (running?.id !== template.id || running.version !== (await goalOf(context, template)))
    ) {
      return failed(
        `${target} ran version ${template.version} of ${template.id} when this was planned, and someone has moved it to version ${running?.version} since. Plan again.`,
      );
    }
    const again = !behind && !pending && (await hasFailedToReach(context, group));
    if (!behind && !pending && !again) return succeeded;

    // Without them, EKS would take the group to the control plane's version and the newest release.
    const image = behind || !version ? input : present;
    const request = { ...groupNames(context), version: image.version, releaseVersion: image.release, force };
    const kept = again && running ? { id: running.id, version: running.version } : undefined;
    const send: Request["send"] = async (clientRequestToken) => {
      const launchTemplate = pending ? await targetOf(context, template) : kept;
      return aws.eks.send(new UpdateNodegroupVersionCommand({ ...request, launchTemplate, clientRequestToken }));
    };
    return (await awaitRolls(context, input.parallel)) ?? { send };
  });

export async function shareOfRoll(context: Reach & { readonly input: RollInput }, update: EksUpdate): Promise<Share> {
  const { version, release, template } = context.input;
  const goal = template && (await goalOf(context, template));
  const shown = launchOf(await describeGroup(context));
  return (!template || goal) && rollsTo(update, shown, { version, release, template: goal }) ? "all" : "none";
}

/** Undefined while the launch template version has yet to be made. */
const goalOf = async (
  { aws }: Reach,
  { to, ...source }: NonNullable<RollInput["template"]>,
): Promise<string | undefined> => (typeof to === "string" ? to : (await successorOf(aws, source, to)).version);

/** Whether the group only shows what a failed roll was for, and has old nodes still. */
async function hasFailedToReach({ aws }: Reach, group: Nodegroup): Promise<boolean> {
  const scalingGroup = await scalingGroupBehind(aws, group);
  const roll = isMixed(scalingGroup) ? await unfinishedRoll(aws, group, scalingGroup) : undefined;
  return !!roll?.old.length && rollsTo(roll, launchOf(group), launchOf(group));
}

async function targetOf(
  context: Context,
  { to, ...source }: NonNullable<RollInput["template"]>,
): Promise<TemplateReference> {
  return { id: source.id, version: typeof to === "string" ? to : await ensureVersion(context, source, to) };
}
