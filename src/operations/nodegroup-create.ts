import { CreateNodegroupCommand } from "@aws-sdk/client-eks";
import { describeIssue, toEksTaint } from "../aws/shapes.ts";
import { hasTrouble, unlessMissing } from "../model/trouble.ts";
import { describeGroup, groupNames } from "./framework/group-state.ts";
import { unlessEmpty } from "./framework/map-difference.ts";
import { operation } from "./framework/operation.ts";
import { failed, type Memo, type Move, succeeded, type TaskContext, waiting } from "./framework/task.ts";
import { type Definition, defineGroup, definitionSchema } from "./new-group/definition.ts";
import { ensureTemplate } from "./new-group/launch-template.ts";
import { ensureRole } from "./new-group/role.ts";

/** IAM shows a new role everywhere only after a while. EKS is not asked to use one any sooner than this. */
const SETTLING_MS = 2_000;
/** After this long, a complaint that the new role or template does not exist is taken as final. */
const PROPAGATION_MS = 2 * 60_000;
const NOT_SEEN_YET = /^eks:CreateNodegroup .*(role|launch ?template.*not (exist|found))/i;

interface CreateMemo extends Memo {
  readonly made?: {
    readonly at: number;
    readonly nodeRole: string;
    readonly launchTemplate: { id: string; version: string };
  };
  /** When AWS first did not see the new role or template. */
  readonly unseenSince?: number;
}

/** Creates a managed group, with its launch template and, if the file names none, its role. */
export const nodegroupCreate = operation<Definition, CreateMemo>({
  id: "nodegroup.create",
  input: definitionSchema,

  *diff(situation) {
    const existing = new Set(situation.live.nodeGroups.map(({ name }) => name));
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
  const propagating = waiting("waiting for AWS to show the new role and launch template everywhere");
  let { made } = memo;
  try {
    if (!made) {
      await remember(memo);
      made = {
        at: now,
        nodeRole: await ensureRole(context, role),
        launchTemplate: await ensureTemplate(context, template),
      };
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
    const unseen =
      hasTrouble(error, "not-found") || (hasTrouble(error, "rejected") && NOT_SEEN_YET.test(error.message));
    const { unseenSince = now } = memo;
    if (!unseen || !("name" in role || "data" in template) || now - unseenSince > PROPAGATION_MS) throw error;
    await remember({ made, unseenSince });
    return propagating;
  }
}
