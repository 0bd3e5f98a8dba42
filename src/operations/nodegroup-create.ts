import { CreateNodegroupCommand } from "@aws-sdk/client-eks";
import { z } from "zod";
import { describeIssue, toEksTaint } from "../aws/shapes.ts";
import { unlessMissing } from "../model/trouble.ts";
import { describeGroup, groupNames } from "./framework/group-state.ts";
import { unlessEmpty } from "./framework/map-difference.ts";
import { managedPairs, operation, step } from "./framework/operation.ts";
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

/** A creation that EKS had begun before the plan is only followed. */
const input = z.union([definitionSchema, z.object({ adopts: z.literal(true) })]);

/** Creates a managed group, with its launch template and, if the file names none, its role. */
export const nodegroupCreate = operation<z.infer<typeof input>, CreateMemo>({
  id: "nodegroup.create",
  input,

  *diff(situation) {
    const existing = new Set([...situation.live.nodeGroups.map(({ name }) => name), ...situation.replaced]);
    for (const group of situation.desired.nodeGroups) {
      if (group.kind === "managed" && !existing.has(group.name)) yield* defineGroup(group, situation);
    }
    for (const [, { name, status, desiredCapacity, instances }] of managedPairs(situation)) {
      if (status !== "CREATING") continue;
      yield step({
        target: name,
        changes: [{ field: "status", from: status, to: "ACTIVE" }],
        input: { adopts: true as const },
        // Some of its nodes may have joined already.
        nodes: { kind: "scale", group: name, desired: Math.max(desiredCapacity, instances.length) },
        stage: situation.live.version,
        provides: "capacity",
        notes: ["EKS is creating the group already, and this waits for that."],
      });
    }
  },

  async task(context) {
    const { target, input, memo, remember } = context;
    const group = await unlessMissing(describeGroup(context));
    if (!group && !memo.inAws && "role" in input) {
      const delay = await create({ ...context, input });
      if (delay) return delay;
    } else if (group?.status === "ACTIVE" || group?.status === "UPDATING") {
      return succeeded;
    } else if (group?.status !== "CREATING") {
      const issues = group?.health?.issues?.map(describeIssue) ?? [];
      const next = group ? ["Fix the cause and apply again, which makes the group anew."] : [];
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
