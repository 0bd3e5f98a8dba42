import { type Catalog, upgradePath } from "../model/catalog.ts";
import type { DesiredCluster } from "../model/desired.ts";
import type { Finding, Verdict } from "../model/finding.ts";
import type { LiveCluster } from "../model/live.ts";
import type { Remark } from "../model/place.ts";
import type { Plan, PlanOptions, Step } from "../model/plan.ts";
import type { Outcome, Situation } from "../operations/framework/operation.ts";
import { OPERATIONS } from "../operations/index.ts";
import { basisOf } from "./basis.ts";
import { order, type Planned } from "./order.ts";
import { restOfCluster } from "./rest-of-cluster.ts";
import { restOfGroups } from "./rest-of-groups.ts";

/** Runs every operation's diff, refuses the differences that are left, and orders the steps. */
export function makePlan(desired: DesiredCluster, live: LiveCluster, catalog: Catalog, options: PlanOptions): Plan {
  const path = upgradePath(desired, live, catalog.clusterVersions, options);
  const situation: Situation = { desired, live, catalog, options, path, finalVersion: path.at(-1) ?? live.version };

  const drafts: Planned[] = [];
  const remarks: Record<"refusal" | "unmanaged", Remark[]> = { refusal: [], unmanaged: [] };
  const findings: Finding[] = [];
  const notes: string[] = [];
  const take = (operation: string, outcomes: Iterable<Outcome<unknown>>): void => {
    for (const outcome of outcomes) {
      if (outcome.kind === "step") drafts.push({ ...outcome.draft, operation });
      else if (outcome.kind === "finding") findings.push(outcome.finding);
      else if (outcome.kind === "note") notes.push(outcome.message);
      else remarks[outcome.kind].push(outcome.remark);
    }
  };
  for (const { id, diff } of OPERATIONS) take(id, diff(situation));
  take("", [...restOfCluster(situation), ...restOfGroups(situation)]);

  const stacks = [...new Set(drafts.flatMap(({ stack }) => stack ?? []))].sort();
  if (stacks.length > 0) {
    notes.push(`These CloudFormation stacks will drift, as daytwo calls AWS directly: ${stacks.join(", ")}.`);
  }

  const steps = order(drafts, path, options.parallel ?? 1);
  findings.push(...podsUnseen(steps));
  return {
    cluster: live.identity,
    steps,
    refusals: remarks.refusal.sort(byLine),
    unmanaged: onceEach(remarks.unmanaged.sort(byLine)),
    notes,
    verdict: verdictOf(findings),
    findings,
    basis: basisOf(live),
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

/** What could not be seen is unknown, never safe. */
function podsUnseen(steps: readonly Step[]): Finding[] {
  const groups = [...new Set(steps.filter(({ effect }) => effect !== "in-place").map(({ target }) => target))];
  if (groups.length === 0) return [];
  return [
    {
      code: "pods-not-checked",
      severity: "unknown",
      objects: groups,
      message: `Pods will leave the nodes of ${groups.join(", ")}, and daytwo has not looked at them.`,
      fix: "See with `kubectl get pdb -A` that each budget allows a disruption: EKS fails a roll after 15 minutes on one node.",
    },
  ];
}

function verdictOf(findings: readonly Finding[]): Verdict {
  const has = (severity: Finding["severity"]): boolean => findings.some((finding) => finding.severity === severity);
  if (has("blocker")) return "blocked";
  if (has("risk")) return "at-risk";
  return has("unknown") ? "unknown" : "safe";
}
