import { UpdateNodegroupVersionCommand } from "@aws-sdk/client-eks";
import { z } from "zod";
import { given } from "../../aws/errors.ts";
import { heldPods } from "../../kube/held-pods.ts";
import { some } from "../../model/words.ts";
import { eksUpdate, type UpdateMemo } from "../framework/eks-update.ts";
import { groupNames, otherGroupsUpdating, whenGroupIsSettled } from "../framework/group-state.ts";
import { failed, succeeded, type Task, type TaskContext, waiting } from "../framework/task.ts";
import { templateEditSchema } from "../template/edit.ts";
import { ensureVersion, successorOf, type TemplateReference } from "../template/version.ts";
import { isOlder } from "./route.ts";

export const rollInput = z.object({
  /** Both are left out for a custom AMI. */
  version: z.string().optional(),
  release: z.string().optional(),
  /** From the version that the group ran when it was planned, to one of the user's or to one with an edit. */
  template: z.object({ id: z.string(), version: z.string(), to: z.union([z.string(), templateEditSchema]) }).optional(),
  parallel: z.number(),
  force: z.boolean().optional(),
});
export type RollInput = z.infer<typeof rollInput>;

/** Has EKS replace a managed group's nodes, in one update for the image and the launch template together. */
export const rollTask: Task<RollInput, UpdateMemo> = eksUpdate({
  type: "VersionUpdate",
  of: "nodegroup",

  // EKS names no pod, neither while it waits for one nor when it gives up.
  async holdup({ kube, target }, { status, errors = [] }) {
    const rolling = status === "InProgress";
    const evicting = rolling || errors.some(({ errorCode }) => errorCode === "PodEvictionFailure");
    const held = evicting ? await heldPods(kube, target, rolling) : [];
    return held.length > 0 ? `No disruption is allowed for ${some(held)}.` : undefined;
  },

  look: (context) =>
    whenGroupIsSettled(context, async (group) => {
      const { aws, target, input } = context;
      const { version, release, template, force } = input;
      const present = { version: given(group.version, "the group's version"), release: group.releaseVersion };
      const behind = version !== undefined && isOlder(present, { version, release });

      const running = group.launchTemplate;
      const pending = template && running?.id === template.id && running.version === template.version;
      if (template && !pending) {
        const { id, to } = template;
        const goal = typeof to === "string" ? to : (await successorOf(aws, template, to)).version;
        if (running?.id !== id || running.version !== goal) {
          return failed(
            `${target} ran version ${template.version} of ${id} when this was planned, and someone has moved it to version ${running?.version} since. Plan again.`,
          );
        }
      }
      if (!behind && !pending) return succeeded;

      // A roll that a cancelled taskset or another machine began counts against `--parallel` too.
      const busy = await otherGroupsUpdating(context);
      if (busy.length >= input.parallel) return waiting(`waiting for the update of ${busy.join(", ")}`);
      // Without them, EKS would take the group to the control plane's version and the newest release.
      const image = behind || !version ? input : present;
      const request = { ...groupNames(context), version: image.version, releaseVersion: image.release, force };
      return {
        async send(clientRequestToken) {
          const launchTemplate = pending ? await targetOf(context, template) : undefined;
          return aws.eks.send(new UpdateNodegroupVersionCommand({ ...request, launchTemplate, clientRequestToken }));
        },
      };
    }),
});

async function targetOf(
  context: TaskContext<RollInput, UpdateMemo>,
  { to, ...source }: NonNullable<RollInput["template"]>,
): Promise<TemplateReference> {
  return { id: source.id, version: typeof to === "string" ? to : await ensureVersion(context, source, to) };
}
