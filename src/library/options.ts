import type { TasksetData } from "../model/data.ts";

/** What is left out comes from AWS's standard chain, and from daytwo's environment variables. */
export interface Settings {
  readonly region?: string;
  readonly profile?: string;
  /** Refuse any cluster that is not in this account. */
  readonly account?: string;
  readonly endpoint?: string;
  /** Where tasksets are kept, in place of `DAYTWO_HOME`. */
  readonly home?: string;
  /** The most calls in flight to one region. By default, 64. */
  readonly maxConcurrency?: number;
}

export interface Cancellable {
  /** The call then rejects with the signal's reason. A taskset that it is running is cancelled first. */
  readonly signal?: AbortSignal;
}

export interface ListOptions extends Cancellable {
  /** Each is `KEY=VALUE`, with the key `name`, `status`, `instanceType` or `amiStatus`. */
  readonly filters?: readonly string[];
  readonly sort?: "name" | "status" | "instance" | "nodes";
  readonly desc?: boolean;
  readonly checkReadiness?: boolean;
}

export interface DescribeOptions extends Cancellable {
  readonly showInstances?: boolean;
  readonly showWorkloads?: boolean;
}

export interface GroupOptions extends Cancellable {
  /** By default, the whole cluster. */
  readonly nodeGroup?: string;
}

export interface RunOptions extends Cancellable {
  /** Waivers of findings: `CODE`, `CODE:OBJECT` or `all`. */
  readonly accept?: readonly string[];
  /** If it throws, that is as if the signal had come. */
  readonly onProgress?: (taskset: TasksetData) => void;
}

interface DrainOptions {
  /** Delete a pod whose disruption budget does not let it go. */
  readonly forceEviction?: boolean;
  /** In milliseconds: how long a drain goes on while no pod leaves. */
  readonly drainTimeout?: number;
}

export interface ScaleOptions extends RunOptions, DrainOptions {
  readonly desired?: number;
  readonly min?: number;
  readonly max?: number;
  readonly healthCheck?: boolean;
  readonly checkPdbs?: boolean;
  /** Until the nodes are Ready, for at most 15 minutes. */
  readonly wait?: boolean;
  /** Gives the plan, and changes nothing. */
  readonly dryRun?: boolean;
}

export interface PlanOptions extends Cancellable, DrainOptions {
  readonly prune?: boolean;
  readonly allowReplace?: boolean;
  readonly upgradeLatest?: boolean;
  readonly upgradeNodeGroups?: boolean;
  readonly parallel?: number;
  readonly sourceAddress?: string;
}

/** A path, or a file's text with a name for messages, beside which the files that it names are looked for. */
export type ClusterFile = string | { readonly name: string; readonly text: string };

export type ForecastQuestion = ({ readonly cluster: string } | { readonly snapshot: string }) &
  ({ readonly nodeGroup: string } | { readonly selector: string }) &
  ({ readonly change: "roll" | "delete" | "replace" } | { readonly change: "scale"; readonly desired: number }) & {
    readonly forceEviction?: boolean;
  };
