import type { Bundle, PlanReply } from "../api/plans.ts";
import { assertFree, hindrancesOf } from "../engine/apply.ts";
import { Forbidden } from "../engine/caller.ts";
import { planData } from "../engine/data.ts";
import { plan } from "../engine/plan.ts";
import { readRequest, sealRequest } from "../engine/request.ts";
import type { DesiredCluster } from "../model/desired.ts";
import { DaytwoError } from "../model/errors.ts";
import { stopping } from "../model/finding.ts";
import type { Problem } from "../model/place.ts";
import type { Plan, PlanOptions } from "../model/plan.ts";
import { openAmong } from "../spec/blueprint/upload.ts";
import { MAX_FILE_BYTES } from "../spec/input.ts";
import { inTurn } from "./call.ts";
import type { Call, Policy } from "./service.ts";
import { iso } from "./tables.ts";

export const PLAN_KEPT_MS = 7 * 86_400_000;

/** A plan, with what else it takes to show it and to apply it. */
export interface Draft {
  readonly plan: Plan;
  readonly warnings?: readonly Problem[];
  /** The newest taskset on the cluster when it was found to be free, or null for none. Left out if nobody looked. */
  readonly after?: string | null;
  readonly retry?: { readonly of: string; readonly accepted: readonly string[]; readonly doubt?: string };
}

/** Helm would fetch from any address that a file gives it, with the server's network and registry logins. */
function assertChartsAllowed({ blueprints = [] }: DesiredCluster, { chartRepositories = [] }: Policy): void {
  const asFolder = (url: string): string => url.replace(/\/*$/, "/");
  for (const { name, chart } of blueprints.flatMap(({ addons }) => addons)) {
    if (!chart || !("repository" in chart.source)) continue;
    const url = asFolder(chart.source.repository) + chart.source.name;
    const climbs = /\.\.|[%\\]/.test(url);
    if (!climbs && chartRepositories.some((allowed) => url.startsWith(asFolder(allowed)))) continue;
    throw new Forbidden(
      `The add-on ${name} takes its chart from ${chart.source.repository}, which the server does not allow. Name the chart's files with chartPath, or have an admin add the repository to DAYTWO_CHART_REPOSITORIES.`,
    );
  }
}

/** Reads a bundle. Nothing that it names is looked for anywhere else. */
export function readBundle(
  { policy }: Pick<Call, "policy">,
  { files, attachments }: Bundle,
  options: PlanOptions,
): ReturnType<typeof readRequest> {
  if (files.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0) > MAX_FILE_BYTES) {
    throw new DaytwoError("Together, the cluster's files pass the limit of 5 MB. Check that they are cluster files.");
  }
  const open = openAmong(attachments.map(({ path, base64 }) => [path, Buffer.from(base64, "base64")]));
  const reading = readRequest(files, { ...options, sourceAddress: policy.sourceAddress }, open);
  assertChartsAllowed(reading.desired, policy);
  return reading;
}

/** With `ifFree`, it is refused while a taskset holds the cluster. */
export function draftFrom(call: Call, bundle: Bundle, options: PlanOptions & { ifFree?: boolean }): Promise<Draft> {
  const { confined } = call;
  return inTurn(call, async () => {
    const { desired, warnings, request } = readBundle(call, bundle, options);
    const after = options.ifFree ? await assertFree(confined, desired) : undefined;
    const made = await plan(confined, desired, request.options);
    return { plan: { ...made, request: await sealRequest(confined, request) }, warnings, after };
  });
}

/** A draft as it is shown, before it is stored. */
export function shown({ principal, context }: Call, { plan: made, warnings = [], retry }: Draft): PlanReply {
  const now = context.clock.now();
  return {
    id: null,
    ...planData(made),
    stoppedBy: stopping(hindrancesOf(made), retry?.accepted),
    warnings,
    retryOf: retry?.of,
    doubt: retry?.doubt,
    createdBy: principal.user,
    createdAt: iso(now),
    expiresAt: iso(now + PLAN_KEPT_MS),
    awaitsApproval: false,
    taskset: null,
  };
}
