import type { z } from "zod";
import type { Catalog } from "../../model/catalog.ts";
import type { DesiredCluster, DesiredNodeGroup } from "../../model/desired.ts";
import type { Evidence, Inquiry } from "../../model/evidence.ts";
import type { Finding } from "../../model/finding.ts";
import {
  type LiveCluster,
  type LiveManagedGroup,
  type LiveNodeGroup,
  type LiveSelfManagedGroup,
  managedGroupsOf,
} from "../../model/live.ts";
import { isUnfinished } from "../../model/new-groups.ts";
import type { Place, Remark } from "../../model/place.ts";
import type { Change, PlanOptions, Step } from "../../model/plan.ts";
import type { LastProgress, Reap, Stalled } from "./reaping.ts";
import type { Memo, Move, Reach, Task, TaskContext } from "./task.ts";

/** Everything that a diff may look at. */
export interface Situation {
  readonly desired: DesiredCluster;
  readonly live: LiveCluster;
  readonly catalog: Catalog;
  readonly options: PlanOptions;
  /** The minors that the control plane passes through, the present one first. */
  readonly path: readonly string[];
  /** The last of `path`. */
  readonly finalVersion: string;
  /** Whether Cluster Autoscaler was seen in the cluster. It is looked for only if a group would shrink. */
  readonly autoscalerRuns: boolean;
  /** The answers to what the diffs `ask`. The first draft of a plan has none yet. */
  readonly evidence: Evidence;
  /** The groups that no step is planned for: those that are being replaced, and their bridges. */
  readonly replaced: ReadonlySet<string>;
}

/**
 * What one step gives the cluster that another needs: room for pods, the add-ons that make nodes Ready, the OIDC
 * provider that add-ons' roles trust, the blueprint's software, which may be what lets newer nodes work, and the
 * labels and taints of nodes, by which that software is placed.
 */
export type Need = "capacity" | "network" | "oidc" | "blueprint" | "labels";

/** Stages before the first version's, for the steps that all others rest on. Each has one step, which ends it. */
export const OPENING = { signIn: "sign-in", access: "access" } as const;

/** A step before it has an id and a place in the order. */
export interface Draft<Input = unknown> {
  readonly target: string;
  readonly changes: readonly Change[];
  readonly input: Input;
  /** The control plane's version while it runs. */
  readonly stage: string;
  /** It moves the control plane on, so it comes after all else in its stage, and before the next stage. */
  readonly endsStage?: boolean;
  /** Within a stage, a step that awaits something comes after those that provide it. */
  readonly provides?: Need;
  readonly awaits?: readonly Need[];
  /** Within a stage, the steps of one chain run one after another, whatever their targets. */
  readonly chain?: string;
  /** `in-place` unless given. */
  readonly effect?: Step["effect"];
  readonly irreversible?: boolean;
  readonly disruptive?: boolean;
  readonly underWay?: boolean;
  readonly nodes?: Step["nodes"];
  readonly workloads?: Step["workloads"];
  readonly needsWorker?: boolean;
  readonly sensitive?: boolean;
  /** The CloudFormation stack that will drift. */
  readonly stack?: string;
  readonly notes?: readonly string[];
}

export type Outcome<Input = never> =
  | { readonly kind: "step"; readonly draft: Draft<Input> }
  | { readonly kind: "refusal" | "unmanaged"; readonly remark: Remark }
  | { readonly kind: "finding"; readonly finding: Finding }
  | { readonly kind: "inquiry"; readonly inquiry: Inquiry }
  | { readonly kind: "note"; readonly message: string };

export const step = <Input>(draft: Draft<Input>): Outcome<Input> => ({ kind: "step", draft });
export const refuse = (place: Place, message: string): Outcome => ({ kind: "refusal", remark: { ...place, message } });
export const unmanaged = (place: Place, message: string): Outcome => ({
  kind: "unmanaged",
  remark: { ...place, message },
});
export const finding = (found: Finding): Outcome => ({ kind: "finding", finding: found });
export const ask = (inquiry: Inquiry): Outcome => ({ kind: "inquiry", inquiry });
export const note = (message: string): Outcome => ({ kind: "note", message });

/** Gives back the nodes, and whatever else was set aside, for a task that failed or was cancelled. It may say what stays. */
type Undo<Input> = (context: Reach & { readonly input: Input }) => Promise<void> | Promise<string | undefined>;

export interface Operation {
  /** `RESOURCE.VERB`. Steps on the same resource run one after another. */
  readonly id: string;
  /** Checks an input that comes back from a saved plan or the database. */
  readonly input: z.ZodType;
  diff(situation: Situation): Iterable<Outcome<unknown>>;
  task(context: TaskContext<unknown, Memo>): Promise<Move>;
  /** Undefined for a step that sets nothing aside, which can then be cancelled without a way to its cluster. */
  undoOf(step: Pick<Step, "input">): Undo<unknown> | undefined;
  readonly reap: Reap<unknown, Memo>;
  readonly lastProgress: LastProgress<unknown, Memo>;
}

export function operation<Input, M extends Memo>(definition: {
  readonly id: string;
  readonly input: z.ZodType<Input>;
  diff(situation: Situation): Iterable<Outcome<NoInfer<Input>>>;
  readonly task: Task<NoInfer<Input>, M>;
  readonly undo?: Undo<NoInfer<Input>>;
  /** Without one, the reaper only probes the task. That does for one that looks before it acts, and half makes nothing. */
  readonly reap?: Reap<NoInfer<Input>, M>;
  readonly lastProgress?: LastProgress<NoInfer<Input>, M>;
}): Operation {
  const { id, input, diff, task, undo, reap, lastProgress } = definition;
  // Only this task has ever written its memo, and each of the memo's fields is optional.
  const typed = <C extends Pick<Stalled<unknown, Memo>, "input" | "memo">>(
    context: C,
  ): C & { input: Input; memo: M } => ({
    ...context,
    input: input.parse(context.input),
    memo: context.memo as M,
  });
  return {
    id,
    input,
    diff,
    task: (context) => task(typed(context)),
    reap: (context) => reap?.(typed(context)) ?? context.probe(),
    lastProgress: async (context) => lastProgress?.(typed(context)),
    undoOf: () => undo && ((context) => undo({ ...context, input: input.parse(context.input) })),
  };
}

/** The managed groups that stay, or go, as the very groups that they are. */
export const unreplacedGroups = ({ live, replaced }: Situation): LiveManagedGroup[] =>
  managedGroupsOf(live).filter(({ name }) => !replaced.has(name));

function pairs<Group extends LiveNodeGroup>(desired: DesiredCluster, groups: Group[]): [DesiredNodeGroup, Group][] {
  return groups.flatMap((present): [DesiredNodeGroup, Group][] => {
    const wanted = desired.nodeGroups.find(({ name, kind }) => name === present.name && kind === present.kind);
    return wanted ? [[wanted, present]] : [];
  });
}

/** Each managed group that is both in the file and in the cluster, and is not being replaced. */
export const managedPairs = (situation: Situation): [DesiredNodeGroup, LiveManagedGroup][] =>
  pairs(situation.desired, unreplacedGroups(situation));

export const selfManagedPairs = ({ desired, live, replaced }: Situation): [DesiredNodeGroup, LiveSelfManagedGroup][] =>
  pairs(
    desired,
    live.nodeGroups
      .filter((group) => group.kind === "self-managed")
      .filter((group) => !isUnfinished(group) && !replaced.has(group.name)),
  );
