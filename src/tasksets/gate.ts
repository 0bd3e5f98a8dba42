import { DaytwoError } from "../model/errors.ts";
import { type Finding, isWaived, stopping, workloadsNotRead } from "../model/finding.ts";
import { countFates, type Forecast } from "../model/forecast.ts";
import type { Expectation, GateRecord, Insistence, Sighting } from "../model/gate.ts";
import { groupBy } from "../model/maps.ts";
import type { NodeChange } from "../model/node-change.ts";
import { hasTrouble } from "../model/trouble.ts";
import { plural, some } from "../model/words.ts";
import { type Move, waiting } from "../operations/framework/task.ts";

/** How a worker looks at the pods before and after a disruptive task. */
export interface Gate {
  /** What is not read becomes a finding, unless it `insists`. `joining`: some node is not yet taking pods. */
  forecast(change: NodeChange, insists: Insistence): Promise<{ forecast: Forecast; joining: boolean }>;
  /** `autoscaled` says whether something may yet add a node for a Pending pod. */
  look(
    expectations: readonly Expectation[],
    insists: Insistence,
  ): Promise<{ sightings: Sighting[]; autoscaled: boolean }>;
}

/** Kubernetes may be away for a moment, as after an upgrade. After this long, whoever has accepted that goes on. */
const UNREACHABLE_MS = 60_000;
/** The nodes of an earlier step may still be coming up. After this long, a finding pauses the taskset all the same. */
const JOINING_MS = 3 * 60_000;
/** After this long, a pod that is not Ready has fared worse. One with no node has sooner, if none can come. */
const [STARTING_MS, PENDING_MS] = [10 * 60_000, 60_000];

export interface Passage {
  readonly gate: Gate;
  readonly record: GateRecord;
  readonly accepted: readonly string[];
  readonly now: number;
  keep(record: GateRecord): Promise<void>;
}

const acceptsUnread = (resource: string, accepted: readonly string[]): boolean =>
  isWaived(workloadsNotRead([resource], ""), accepted);

/** An outage or a lack of credentials says nothing about the pods, so it is no finding unless that was accepted. */
const insistence =
  (accepted: readonly string[], waitedMs: number): Insistence =>
  (resource, error) =>
    acceptsUnread(resource, accepted)
      ? hasTrouble(error, "transient") && waitedMs < UNREACHABLE_MS
      : hasTrouble(error, "transient", "credentials");

/** A task that is forecast again halfway is still held to what it began with, less any new loss that was accepted. */
function merged(earlier: readonly Expectation[], later: readonly Expectation[]): Expectation[] {
  return [...groupBy([...earlier, ...later], ({ kind, workload }) => `${kind} ${workload}`).values()].flatMap((all) => {
    const loss = Math.max(...all.map(({ before, after }) => before - after));
    return all.slice(0, 1).map((first) => ({ ...first, after: Math.max(0, first.before - loss) }));
  });
}

/** Forecasts a task that is about to disturb nodes. Gives a pause if something turns up that has not been accepted. */
export async function admit(
  { gate, record, accepted, now, keep }: Passage,
  change: NodeChange,
  since: number,
): Promise<Move | Forecast> {
  const insists = insistence(accepted, now - since);
  // A task that has begun and then loses its right to see the pods is set back by that. It is no news about them.
  const hasLostSight: Insistence = (resource, error) =>
    !!record.forecast && resource === "pods" && hasTrouble(error, "denied") && !acceptsUnread(resource, accepted);
  const { forecast, joining } = await gate.forecast(change, (...read) => insists(...read) || hasLostSight(...read));
  const { verdict, completes, findings, pods, nodes } = forecast;
  const unaccepted = stopping(findings, accepted);
  if (unaccepted.length > 0) {
    if (joining && now - since < JOINING_MS) return waiting("waiting for new nodes to take pods");
    const reason = "The forecast, taken again just before a disruptive step, has findings that were not accepted.";
    return { status: "paused", reason, findings: unaccepted };
  }
  const expectations = merged(record.forecast?.expectations ?? [], forecast.expectations);
  const at = new Date(now).toISOString();
  await keep({
    forecast: {
      at,
      verdict,
      completes,
      findings: [...findings],
      fates: countFates(pods),
      nodes: [...nodes],
      expectations,
    },
  });
  return forecast;
}

function faredWorse({ workload, expected, ready, pending, unready }: Sighting): Finding {
  const states = [
    pending.length > 0 ? `Pending: ${some(pending)}.` : [],
    unready.length > 0 ? `Not Ready: ${some(unready)}.` : [],
  ];
  return {
    code: "pod-fared-worse",
    severity: "risk",
    objects: [workload, ...pending, ...unready],
    message: [
      `${workload} has ${plural(ready, "Ready pod")}, where the forecast said at least ${expected}.`,
      ...states.flat(),
    ].join(" "),
    fix: `See why with \`kubectl describe pods -n ${workload.split("/")[0]}\`.`,
  };
}

/** Records how the pods are doing against the forecast, and gives those that are doing worse. */
export async function recordOutcome({
  gate,
  record,
  accepted,
  now,
  keep,
}: Passage): Promise<{ worse: Sighting[]; autoscaled: boolean }> {
  const expectations = record.forecast?.expectations ?? [];
  const { sightings, autoscaled } =
    expectations.length > 0
      ? await gate.look(expectations, insistence(accepted, 0))
      : { sightings: [], autoscaled: false };
  const worse = sightings.filter(({ ready, expected }) => ready < expected);
  await keep({
    ...record,
    outcome: { at: new Date(now).toISOString(), asForecast: worse.length === 0, workloads: sightings },
  });
  return { worse, autoscaled };
}

/** Gives nothing once the pods are doing as forecast. Waits a while for them, and then pauses. */
export async function recover(passage: Passage, since: number): Promise<Move | undefined> {
  const { accepted, now } = passage;
  const waited = now - since;
  const seen = await recordOutcome(passage).catch((error: unknown) => {
    if (!(error instanceof DaytwoError) || insistence(accepted, waited)("pods", error)) throw error;
    return [workloadsNotRead(["pods"], error.message)];
  });
  if (Array.isArray(seen)) {
    const reason = "The pods that have moved cannot be checked.";
    return stopping(seen, accepted).length === 0 ? undefined : { status: "paused", reason, findings: seen };
  }
  const findings = stopping(seen.worse.map(faredWorse), accepted);
  if (findings.length === 0) return undefined;
  const stuck = !seen.autoscaled && seen.worse.every(({ unready }) => unready.length === 0);
  if (waited < (stuck ? PENDING_MS : STARTING_MS)) {
    return waiting(`waiting for the pods of ${some(findings.map(({ objects }) => `${objects[0]}`))} to be Ready again`);
  }
  return { status: "paused", reason: "Some pods have fared worse than forecast.", findings };
}
