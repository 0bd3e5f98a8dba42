import prettyMs from "pretty-ms";
import { listBudgets } from "../fleet/describe.ts";
import { checkHealth } from "../fleet/health.ts";
import { isReady, nodesOf, readNodes } from "../fleet/nodes.ts";
import { Gaps } from "../fleet/site.ts";
import { untilAborted } from "../model/abort.ts";
import { DaytwoError, unlessExpected } from "../model/errors.ts";
import type { DisruptionBudget, HealthReport, ScaleReport } from "../model/fleet.ts";
import type { Plan } from "../model/plan.ts";
import { hasTrouble } from "../model/trouble.ts";
import { plural } from "../model/words.ts";
import type { Context } from "./context.ts";
import { type DirectiveOptions, groupsNamed, planDirective, type Subject, subjectOf } from "./directives.ts";

export interface ScaleOptions extends DirectiveOptions {
  readonly desired?: number;
  readonly min?: number;
  readonly max?: number;
  readonly healthCheck?: boolean;
  readonly checkPdbs?: boolean;
  /** Until the nodes are Ready. */
  readonly wait?: boolean;
}

export interface Scaling {
  readonly subject: Subject;
  readonly name: string;
  /** The size that it is to have. */
  readonly goal: number;
  readonly plan: Plan;
  /** Whether nodes are taken away. */
  readonly shrinks: boolean;
  /** Those that have a say in that. Left out unless they were asked for, and could be read. */
  readonly budgets?: readonly DisruptionBudget[];
  readonly health?: HealthReport;
  /** Why it may not go ahead, whatever the plan says. */
  readonly objection?: DaytwoError;
}

export interface Aftermath {
  readonly nodes?: { readonly ready: number; readonly desired: number };
  readonly health?: HealthReport;
  /** Why the outcome is not the one that was asked for, although the size has been set. */
  readonly failure?: string;
}

/** More than Kubernetes takes in a cluster. */
const MAX_SIZE = 5000;
const READY_WITHIN_MS = 15 * 60_000;
const [MIN_POLL_MS, MAX_POLL_MS] = [250, 10_000];

function assertSizes({ desired, min, max }: ScaleOptions): void {
  const given = Object.entries({ min, desired, max }).filter((pair): pair is [string, number] => pair[1] !== undefined);
  if (given.length === 0) throw new DaytwoError("Give a size: at least one of --desired, --min and --max.");
  for (const [index, [name, size]] of given.entries()) {
    if (!Number.isInteger(size) || size < 0 || size > MAX_SIZE) {
      throw new DaytwoError(`--${name} cannot be ${size}. Give a whole number from 0 to ${MAX_SIZE}.`);
    }
    const [lesser, floor = 0] = given[index - 1] ?? [];
    if (size < floor) throw new DaytwoError(`--${lesser} ${floor} is more than --${name} ${size}. Correct either.`);
  }
}

/** Plans a group's new size, and takes the looks that were asked for. It changes nothing. */
export async function planScaling(
  context: Context,
  cluster: string,
  name: string,
  options: ScaleOptions,
): Promise<Scaling> {
  assertSizes(options);
  const { desired: desiredCapacity, min: minSize, max: maxSize } = options;
  const subject = await subjectOf(context, { name: cluster }, options.kubeconfig);
  const groups = await groupsNamed(subject, [name]);
  const nodeGroups = groups.slice(0, 1).map(({ kind }) => ({ name, kind, desiredCapacity, minSize, maxSize }));
  const [plan, health] = await Promise.all([
    planDirective(context, subject, { only: "size", nodeGroups }, options),
    options.healthCheck ? checkHealth(await subject.kube(), groups) : undefined,
  ]);
  const shrinks = plan.steps.some(({ disruptive }) => disruptive);
  const size = groups[0]?.desiredSize ?? 0;

  const gaps = new Gaps();
  const budgets = options.checkPdbs ? (shrinks ? await gaps.or(listBudgets(subject, name)) : []) : undefined;
  const why =
    gaps.errors?.map((error) => `The budgets could not be read. ${error}`) ??
    (shrinks && health?.errors?.concat("Mend that, or leave --health-check out."));
  return {
    subject,
    name,
    goal: desiredCapacity ?? Math.max(minSize ?? 0, Math.min(size, maxSize ?? size)),
    plan,
    shrinks,
    budgets,
    health,
    objection: why ? new DaytwoError(["Nothing was changed.", ...why].join(" "), "refused") : undefined,
  };
}

export interface Watching {
  /** In milliseconds: how long the nodes may still take. */
  readonly timeout?: number;
  readonly signal?: AbortSignal;
  readonly onNodes?: (nodes: NonNullable<Aftermath["nodes"]>) => void;
}

/** Once the size is set: waits for the nodes and looks at the health again, as far as that was asked for. */
export async function aftermathOf(
  context: Context,
  scaling: Scaling,
  options: ScaleOptions & Watching,
): Promise<Aftermath> {
  const { subject, name, shrinks, health: before } = scaling;
  const waited = options.wait ? await awaitNodes(context, scaling, options) : {};
  if (!before) return waited;
  const gaps = new Gaps();
  const groups = await gaps.or(groupsNamed(subject, [name]));
  if (!groups)
    return { failure: `The size is set, but the health could not be checked again. ${gaps.errors}`, ...waited };
  const health = await checkHealth(await subject.kube(), groups);
  const isNew = (check: string): boolean =>
    before.results.every((each) => each.name !== check || each.status !== "FAIL");
  // Nodes that nobody has waited for are still starting, and what was wrong before is not the scaling's doing.
  const worse =
    shrinks || options.wait ? health.results.filter((each) => each.status === "FAIL" && isNew(each.name)) : [];
  const failure = worse.map((each) => `${each.name} has got worse: ${each.message}`).join(" ");
  return { ...waited, health, failure: waited.failure ?? (failure || undefined) };
}

async function awaitNodes(
  { clock }: Context,
  { subject, name, goal }: Scaling,
  watching: Watching,
): Promise<Aftermath> {
  const { timeout = READY_WITHIN_MS, signal, onNodes } = watching;
  const kube = await subject.kube();
  const began = clock.now();
  let seen: Aftermath = {};
  for (;;) {
    let news: readonly string[] = [];
    try {
      const [[group], all] = await untilAborted(signal, () =>
        Promise.all([groupsNamed(subject, [name]), readNodes(kube)]),
      );
      const ready = group ? nodesOf(group, all).filter(isReady).length : 0;
      seen = { nodes: { ready, desired: goal } };
      onNodes?.({ ready, desired: goal });
      if (ready >= goal) return seen;
      if (group?.status === "ACTIVE" && group.desiredSize < goal) {
        return {
          ...seen,
          failure: `Something has set the size of ${name} to ${group.desiredSize} since. If that is an autoscaler, raise --min.`,
        };
      }
      news = [
        `${ready} of ${plural(goal, "node")} ${ready === 1 ? "is" : "are"} Ready.`,
        ...(group?.healthIssues ?? []),
      ];
    } catch (error) {
      unlessExpected(error);
      if (!hasTrouble(error, "transient"))
        return { ...seen, failure: `The size is set, but the nodes were not seen Ready. ${error.message}` };
      news = [error.message];
    }
    const waited = clock.now() - began;
    if (waited >= timeout) {
      const lead = `The size is set, but the wait for the nodes has ended after ${prettyMs(waited, { verbose: true, unitCount: 1 })}.`;
      return {
        ...seen,
        failure: [lead, ...news, `See \`daytwo nodegroup describe ${subject.cluster} ${name}\`.`].join(" "),
      };
    }
    await clock.sleep(Math.min(timeout - waited, MAX_POLL_MS, Math.max(MIN_POLL_MS, waited / 8)));
  }
}

/** What scripts and the library get besides the plan or the taskset. */
export const scaleData = ({ budgets, health }: Scaling, after: Aftermath = {}): ScaleReport => ({
  budgets,
  health: health && { before: health, after: after.health },
  readiness: after.nodes,
});
