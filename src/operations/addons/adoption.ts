import type { z } from "zod";
import type { LiveAddon } from "../../model/live.ts";
import type { EksUpdate } from "../../model/updates.ts";
import type { Share } from "../framework/eks-update.ts";
import { configurationChanges, type settingsSchema } from "./settings.ts";

type Goal = Omit<z.infer<typeof settingsSchema>, "resolveConflicts"> & { readonly via: readonly string[] };

/** How much of a change an update makes. `shown` is the add-on's version, which an update need not name. */
export function shareOfAddonUpdate({ params }: EksUpdate, goal: Goal, shown: string | undefined): Share {
  const { AddonVersion = shown ?? "", ConfigurationValues, ServiceAccountRoleArn } = params;
  if (goal.via.includes(AddonVersion)) return "part";
  const isSame =
    AddonVersion === goal.version &&
    configurationChanges(goal.configurationValues, ConfigurationValues).length === 0 &&
    ServiceAccountRoleArn === (goal.serviceAccountRoleArn ?? ServiceAccountRoleArn);
  if (!isSame) return "none";
  // EKS may keep the values that an update leaves out, so it need not have emptied them.
  return goal.configurationValues !== undefined && ConfigurationValues === undefined ? "part" : "all";
}

/** Whether an add-on shows all that an update asks for. */
export const isShown = (
  { params }: EksUpdate,
  { version, configurationValues, serviceAccountRoleARN }: LiveAddon,
): boolean =>
  version === (params.AddonVersion ?? version) &&
  serviceAccountRoleARN === (params.ServiceAccountRoleArn ?? serviceAccountRoleARN) &&
  configurationChanges(params.ConfigurationValues, configurationValues).length === 0;
