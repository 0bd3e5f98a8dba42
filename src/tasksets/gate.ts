import { DaytwoError } from "../model/errors.ts";
import { type Finding, stopping, workloadsNotRead } from "../model/finding.ts";
import { countFates, type Forecast } from "../model/forecast.ts";
import type { Expectation, GateRecord, Sighting } from "../model/gate.ts";
import type { NodeChange } from "../model/node-change.ts";
import { hasTrouble } from "../model/trouble.ts";
import { plural, some } from "../model/words.ts";
import { type Move, succeeded, waiting } from "../operations/framework/task.ts";

/** How a worker looks at the pods before and after a disruptive task. */
export interface Gate {
  /** While `patient`, a passing failure to reach Kubernetes is thrown. Otherwise it becomes a finding. */
  forecast(change: NodeChange, patient: boolean): Promise<Forecast>;
  /** `autoscaled` says whether something may yet add a node for a Pending pod. */
  look(expectations: readonly Expectation[]): Promise<{ sightings: Sighting[]; autoscaled: boolean }>;
}

/** A task that has had to wait for this long without beginning is forecast again. */
const STALE_MS = 5 * 60_000;
/** Kubernetes may be away for a moment, as after an upgrade. After this long, that pauses the taskset. */
const UNREACHABLE_MS = 60_000;
/** After this long, a pod that is not Ready has fared worse. One with no node has sooner, if none can come. */
const [STARTING_MS, PENDING_MS] = [10 * 60_000, 60_000];

export interface Passage {
  readonly gate: Gate;
  readonly record: GateRecord;
  readonly accepted: readonly string[];
  readonly now: number;
  keep(record: GateRecord): Promise<void>;
}

export const isStale = ({ forecast }: GateRecord, now: number): boolean =>
  !forecast || now - Date.parse(forecast.at) > STALE_MS;

/** Forecasts a task that is about to begin. Gives a pause if something turns up that has not been accepted. */
export async function admit(
  { gate, accepted, now, keep }: Passage,
  change: NodeChange,
  since: number,
): Promise<Move | undefined> {
  const forecast = await gate.forecast(change, now - since < UNREACHABLE_MS);
  const { verdict, completes, findings, nodes, expectations } = forecast;
  const unaccepted = stopping(findings, accepted);
  if (unaccepted.length > 0) {
    await keep({});
    const reason = "The forecast, taken again just before a disruptive step, has findings that were not accepted.";
    return { status: "paused", reason, findings: unaccepted };
  }
  const at = new Date(now).toISOString();
  await keep({
    forecast: {
      at,
      verdict,
      completes,
      findings: [...findings],
      fates: countFates(forecast.pods),
      nodes: [...nodes],
      expectations: [...expectations],
    },
  });
  return undefined;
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
  now,
  keep,
}: Passage): Promise<{ worse: Sighting[]; autoscaled: boolean }> {
  const expectations = record.forecast?.expectations ?? [];
  const { sightings, autoscaled } =
    expectations.length > 0 ? await gate.look(expectations) : { sightings: [], autoscaled: false };
  const worse = sightings.filter(({ ready, expected }) => ready < expected);
  await keep({
    ...record,
    outcome: { at: new Date(now).toISOString(), asForecast: worse.length === 0, workloads: sightings },
  });
  return { worse, autoscaled };
}

/** Lets a task end once its pods have fared as forecast. Waits a while for them, and then pauses. */
export async function discharge(passage: Passage): Promise<Move> {
  const { record, accepted, now } = passage;
  const waited = now - (record.doneAt ?? now);
  const seen = await recordOutcome(passage).catch((error: unknown) => {
    if (!(error instanceof DaytwoError) || (hasTrouble(error, "transient") && waited < UNREACHABLE_MS)) throw error;
    return [workloadsNotRead(["pods"], error.message)];
  });
  if (Array.isArray(seen)) {
    const reason = "The step is done, but its pods cannot be checked.";
    return stopping(seen, accepted).length === 0 ? succeeded : { status: "paused", reason, findings: seen };
  }
  const findings = stopping(seen.worse.map(faredWorse), accepted);
  if (findings.length === 0) return succeeded;
  const stuck = !seen.autoscaled && seen.worse.every(({ unready }) => unready.length === 0);
  if (waited < (stuck ? PENDING_MS : STARTING_MS)) {
    return waiting(`waiting for the pods of ${some(findings.map(({ objects }) => `${objects[0]}`))} to be Ready again`);
  }
  return { status: "paused", reason: "The step is done, but some pods have fared worse than forecast.", findings };
}
