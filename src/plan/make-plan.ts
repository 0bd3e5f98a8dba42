import { type Catalog, upgradePath } from "../model/catalog.ts";
import type { DesiredCluster } from "../model/desired.ts";
import type { Evidence, Inquiry } from "../model/evidence.ts";
import { type Finding, verdictOf } from "../model/finding.ts";
import type { LiveCluster } from "../model/live.ts";
import { wrecksInTheWay } from "../model/new-groups.ts";
import type { Remark } from "../model/place.ts";
import type { Plan, PlanOptions } from "../model/plan.ts";
import { replacementsOf } from "../model/replacement.ts";
import type { Situation } from "../operations/framework/operation.ts";
import { OPENING } from "../operations/framework/operation.ts";
import { OPERATIONS } from "../operations/index.ts";
import { clearAway } from "../operations/new-group/earlier-attempt.ts";
import { type Link, replacementSteps } from "../operations/replacement/steps.ts";
import { basisOf } from "./basis.ts";
import { mayUse, restOfDirective } from "./directed.ts";
import { driftNotes } from "./drift.ts";
import { order, type Planned, withCompany } from "./order.ts";
import { restOfCluster } from "./rest-of-cluster.ts";
import { restOfGroups } from "./rest-of-groups.ts";

/** Runs every operation's diff, refuses the differences that are left, and orders the steps. */
export function makePlan(
  desired: DesiredCluster,
  observed: LiveCluster,
  catalog: Catalog,
  options: PlanOptions,
  autoscalerRuns = false,
  evidence: Evidence = {},
): Plan & { readonly inquiries: readonly Inquiry[] } {
  const { wrecks, cleared: live } = wrecksInTheWay(desired, observed);
  const path = upgradePath(desired, live, catalog.clusterVersions, options);
  const replacements = replacementsOf(desired, live, options);
  const situation: Situation = {
    desired,
    live,
    catalog,
    options,
    path,
    finalVersion: path.at(-1) ?? live.version,
    autoscalerRuns,
    evidence,
    replaced: new Set(
      replacements.flatMap(({ wanted, bridge, done }) => [done ? [] : wanted.name, bridge?.name ?? []].flat()),
    ),
  };

  const drafts: Planned[] = [];
  const remarks: Record<"refusal" | "unmanaged", Remark[]> = { refusal: [], unmanaged: [] };
  const findings: Finding[] = [];
  const notes: string[] = [];
  const inquiries: Inquiry[] = [];
  const take = (operation: string, outcomes: Iterable<Link>): void => {
    for (const outcome of outcomes) {
      if (outcome.kind === "step") drafts.push({ ...outcome.draft, operation: outcome.operation ?? operation });
      else if (outcome.kind === "finding") findings.push(outcome.finding);
      else if (outcome.kind === "note") notes.push(outcome.message);
      else if (outcome.kind === "inquiry") inquiries.push(outcome.inquiry);
      else remarks[outcome.kind].push(outcome.remark);
    }
  };
  for (const [wanted, wreck] of wrecks) take("nodegroup.delete", clearAway(wanted, wreck, situation));
  // Replacements come first, since the other steps' pods may need the room that they bring. Each holds a group twice for a while.
  for (const [index, each] of replacements.entries()) {
    take("", replacementSteps(each, `replacement ${index % (options.parallel ?? 1)}`, situation));
  }
  for (const { id, diff } of OPERATIONS) if (mayUse(desired, id)) take(id, diff(situation));
  take("", [...restOfCluster(situation), ...(desired.only ? restOfDirective : restOfGroups)(situation)]);
  take("", driftNotes(drafts, evidence));

  const opening = Object.values(OPENING).filter((stage) => drafts.some((draft) => draft.stage === stage));
  const steps = withCompany(order(drafts, [...opening, ...path], options.parallel ?? 1));

  return {
    cluster: live.identity,
    steps,
    refusals: remarks.refusal.sort(byLine),
    unmanaged: onceEach(remarks.unmanaged.sort(byLine)),
    notes,
    verdict: verdictOf(findings),
    ownFindings: findings,
    findings,
    basis: basisOf(observed, steps),
    inquiries,
  };
}

const byLine = (a: Remark, b: Remark): number => a.line - b.line;

/** A field that several groups or add-ons have is listed once, at its first line, as `managedNodeGroups[].ssh`. */
function onceEach(remarks: readonly Remark[]): Remark[] {
  const first = new Map<string, Remark>();
  for (const remark of remarks) {
    const path = remark.path.replace(/\[[^\]]*\]/, "[]");
    const earlier = first.get(path);
    first.set(path, earlier ? { ...earlier, path } : remark);
  }
  return [...first.values()];
}
