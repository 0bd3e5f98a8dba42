import type { FreeForm, TextMap } from "./desired.ts";

/** One of EKS's updates of a cluster, a managed group or an add-on. */
export interface EksUpdate {
  readonly id: string;
  readonly type?: string;
  readonly status?: string;
  /** What it was asked for, by EKS's names. An add-on's may hold secrets. */
  readonly params: TextMap;
  /** In milliseconds, by AWS's clock. */
  readonly startedAt: number;
}

export const isUnderWay = ({ status }: EksUpdate): boolean => status === "InProgress";

/** A managed group's latest roll, if that is under way or has failed. */
export interface UnfinishedRoll extends EksUpdate {
  /** The instances that it has not replaced. */
  readonly old: readonly string[];
  /** If it moves the group to another launch template version: the present one's data, and that one's description. */
  readonly template?: { readonly from: FreeForm; readonly description?: string };
}

/** What a managed group's nodes are launched from. `template` is a version of the group's launch template. */
export interface Launch {
  readonly version?: string;
  readonly release?: string;
  readonly template?: string;
}

/** Whether a roll takes a group to a goal. What either leaves out stays as EKS shows it. */
export function rollsTo({ type, params }: EksUpdate, shown: Launch, goal: Launch): boolean {
  const { Version = shown.version, ReleaseVersion = shown.release, LaunchTemplateVersion = shown.template } = params;
  return (
    type === "VersionUpdate" &&
    Version === (goal.version ?? Version) &&
    ReleaseVersion === (goal.release ?? ReleaseVersion) &&
    LaunchTemplateVersion === (goal.template ?? shown.template)
  );
}
