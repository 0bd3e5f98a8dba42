import { UpdateNodegroupVersionCommand } from "@aws-sdk/client-eks";
import { z } from "zod";
import { given } from "../aws/errors.ts";

import { heldPods } from "../kube/held-pods.ts";
import type { DesiredNodeGroup } from "../model/desired.ts";
import type { LiveManagedGroup } from "../model/live.ts";
import { maxUnavailableOf, surgeOf } from "../model/node-change.ts";

import { compareVersions } from "../model/versions.ts";
import { plural, some } from "../model/words.ts";
import { departureStage, prunedGroups, sizeOf } from "./draining/departures.ts";
import { eksUpdate } from "./framework/eks-update.ts";
import { groupNames, otherGroupsUpdating, whenGroupIsSettled } from "./framework/group-state.ts";
import { note, operation, refuse, type Situation, step, unreplacedGroups } from "./framework/operation.ts";
import { succeeded, waiting } from "./framework/task.ts";
import { type Image, isOlder, routeOf } from "./roll-route.ts";

const input = z.object({
  version: z.string(),
  release: z.string().optional(),
  parallel: z.number(),
  force: z.boolean().optional(),
});

/** Replaces a managed group's nodes with ones of another Kubernetes version or AMI release. */
export const nodegroupRoll = operation({
  id: "nodegroup.roll",
  input,

  *diff(situation) {
    const { desired, live, options, path, finalVersion } = situation;
    const force = options.forceEviction;
    for (const present of unreplacedGroups(situation)) {
      const wanted = desired.nodeGroups.find(({ name }) => name === present.name);
      const pruned = prunedGroups(situation).includes(present);
      if (pruned && departureStage(situation) === live.version) continue;
      // A group that is about to go rolls only as far as the control plane needs.
      const route = routeOf(wanted, present, pruned ? { ...situation, options: {} } : situation);
      if ("message" in route) {
        yield refuse(route, route.message);
        continue;
      }

      let from: Image = { version: present.version, release: present.releaseVersion };
      for (const { stage, ...to } of route) {
        yield step({
          target: present.name,
          effect: "roll",
          changes: [
            { field: "version", from: from.version, to: to.version },
            { field: "releaseVersion", from: from.release, to: to.release ?? "the newest" },
          ].filter((change) => change.from !== change.to),
          input: { ...to, parallel: options.parallel ?? 1, force },
          nodes: { kind: "roll", group: present.name, force },
          stage,
          awaits: ["capacity", "network", "blueprint"],
          irreversible: true,
          disruptive: true,
          stack: present.stack,
          notes: [
            extentOf(wanted, present, situation),
            to.version !== stage || stage === finalVersion
              ? []
              : `Every managed group has to be at ${stage} before the control plane moves on.`,
            force ? "EKS deletes a pod that is still there after 15 minutes." : [],
          ].flat(),
        });
        from = to;
      }
      if (!pruned && path.length > 1 && compareVersions(from.version, finalVersion) < 0) {
        yield note(
          `${present.name} stays at ${from.version}. To take it to ${finalVersion}, give it that version, or use --upgrade-node-groups.`,
        );
      }
    }
  },

  task: eksUpdate<z.infer<typeof input>>({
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
        const { version, release: releaseVersion, force } = context.input;
        const present = { version: given(group.version, "the group's version"), release: group.releaseVersion };
        if (!isOlder(present, context.input)) return succeeded;
        // A roll that a cancelled taskset or another machine began counts against `--parallel` too.
        const busy = await otherGroupsUpdating(context);
        if (busy.length >= context.input.parallel) return waiting(`waiting for the update of ${busy.join(", ")}`);
        // Without a version, EKS would take the group to the control plane's.
        const request = { ...groupNames(context), version, releaseVersion, force };
        return {
          send: (clientRequestToken) =>
            context.aws.eks.send(new UpdateNodegroupVersionCommand({ ...request, clientRequestToken })),
        };
      }),
  }),
});

/** How many nodes a group has when it rolls, by which time its size and pace are the file's. */
function extentOf(wanted: DesiredNodeGroup | undefined, present: LiveManagedGroup, situation: Situation): string {
  const size = wanted ? sizeOf(wanted, present, situation).goal : present.desiredCapacity;
  if (size === 0 || present.updateStrategy === "MINIMAL") return `${plural(size, "node")}, and none extra.`;
  const zones = new Set(
    situation.live.vpcSubnets.filter(({ id }) => present.subnets.includes(id)).map(({ zone }) => zone),
  );
  const surge = surgeOf(zones.size, maxUnavailableOf(wanted?.updateConfig ?? present.updateConfig, size));
  return `${plural(size, "node")}, and up to ${size + surge} at the peak.`;
}
