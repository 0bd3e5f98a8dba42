import { CreateNodegroupCommand } from "@aws-sdk/client-eks";
import { describeIssue, toEksTaint } from "../aws/shapes.ts";
import { unlessMissing } from "../model/trouble.ts";
import { describeGroup, groupNames } from "./framework/group-state.ts";
import { unlessEmpty } from "./framework/map-difference.ts";
import { operation } from "./framework/operation.ts";
import { failed, type Move, succeeded, type TaskContext, waiting } from "./framework/task.ts";
import { type Definition, defineGroup, definitionSchema } from "./new-group/definition.ts";
import { ensureTemplate } from "./new-group/launch-template.ts";
import { awaitPropagation, type PropagationMemo, propagating } from "./new-group/propagation.ts";
import { ensureRole } from "./new-group/role.ts";

/** IAM shows a new role everywhere only after a while. EKS is not asked to use one any sooner than this. */
const SETTLING_MS = 2_000;

interface CreateMemo extends PropagationMemo {
  readonly made?: {
    readonly at: number;
    readonly nodeRole: string;
    readonly launchTemplate: { id: string; version: string };
  };
}

/** Creates a managed group, with its launch template and, if the file names none, its role. */
export const nodegroupCreate = operation<Definition, CreateMemo>({
  id: "nodegroup.create",
  input: definitionSchema,

  *diff(situation) {
    const existing = new Set([...situation.live.nodeGroups.map(({ name }) => name), ...situation.replaced]);
    for (const group of situation.desired.nodeGroups) {
      if (group.kind === "managed" && !existing.has(group.name)) yield* defineGroup(group, situation);
    }
  },

  async task(context) {
    const { target, memo, remember } = context;
    const group = await unlessMissing(describeGroup(context));
    if (!group && !memo.inAws) {
      const delay = await create(context);
      if (delay) return delay;
    } else if (group?.status === "ACTIVE" || group?.status === "UPDATING") {
      return succeeded;
    } else if (group?.status !== "CREATING") {
      const issues = group?.health?.issues?.map(describeIssue) ?? [];
      const next = group ? ["Fix the cause, remove the group with `aws eks delete-nodegroup`, and apply again."] : [];
      return failed([`The node group ${target} is ${group?.status ?? "gone"}.`, ...issues, ...next].join(" "));
    }
    if (!memo.inAws) await remember({ inAws: `the creation of the node group ${target}` });
    return waiting("EKS is starting the nodes");
  },
});

/** Gives a move only if EKS has not taken the request yet. */
async function create(context: TaskContext<Definition, CreateMemo>): Promise<Move | undefined> {
  const { aws, input, token, memo, now, remember } = context;
  const { role, template, taints, ...settings } = input;
  let { made } = memo;
  try {
    if (!made) {
      await remember(memo);
      const nodeRole = await ensureRole(context, role);
      made = { at: now, nodeRole, launchTemplate: await ensureTemplate(context, template, nodeRole) };
    }
    await remember({ ...memo, made });
    if ("name" in role && now - made.at < SETTLING_MS) return propagating;
    const { nodeRole, launchTemplate } = made;
    const request = {
      ...groupNames(context),
      ...settings,
      nodeRole,
      launchTemplate,
      taints: unlessEmpty(taints.map(toEksTaint)),
    };
    await aws.eks.send(new CreateNodegroupCommand({ ...request, clientRequestToken: token }));
    return undefined;
  } catch (error) {
    if ("arn" in role && "id" in template) throw error;
    return awaitPropagation(context, { ...memo, made }, error);
  }
}
