import { z } from "zod";
import type { FindingData } from "./data.ts";
import { groupBy } from "./maps.ts";
import { some } from "./words.ts";

const SEVERITIES = ["blocker", "risk", "unknown", "note"] as const;

/** The one unknown that stops an apply: nothing at all can be said about the pods. */
export const WORKLOADS_NOT_READ = "workloads-not-read";

export const findingSchema = z.object({
  code: z.string(),
  /** `blocker` and `risk` stop an apply unless they are accepted. */
  severity: z.enum(SEVERITIES),
  objects: z.array(z.string()),
  message: z.string(),
  fix: z.string(),
});
export type Finding = z.infer<typeof findingSchema>;

export const workloadsNotRead = (resources: readonly string[], reason: string): Finding => ({
  code: WORKLOADS_NOT_READ,
  severity: "unknown",
  objects: [...resources],
  message: `The cluster's ${some(resources, 5)} could not be read. ${reason}`,
  fix: "Run daytwo where it can reach the cluster, as an identity that may list them.",
});

export const verdictSchema = z.enum(["safe", "unknown", "at-risk", "blocked"]);
export type Verdict = z.infer<typeof verdictSchema>;

/** The narrowest `--accept` that waives a finding. */
export const waiverFor = ({ code, objects }: FindingData): string => (objects[0] ? `${code}:${objects[0]}` : code);

export const stops = ({ severity, code }: FindingData): boolean =>
  severity === "blocker" || severity === "risk" || code === WORKLOADS_NOT_READ;

export function verdictOf(findings: readonly Finding[]): Verdict {
  const has = (severity: Finding["severity"]): boolean => findings.some((finding) => finding.severity === severity);
  if (has("blocker")) return "blocked";
  if (has("risk")) return "at-risk";
  return has("unknown") ? "unknown" : "safe";
}

/** Those about one object together, and the worst first. Notes concern many objects, and come last. */
export function inOrder(findings: readonly Finding[]): Finding[] {
  const rank = ({ severity }: Finding): number => SEVERITIES.indexOf(severity);
  const sorted = findings.toSorted(
    (a, b) => rank(a) - rank(b) || ((a.objects[0] ?? "") < (b.objects[0] ?? "") ? -1 : 1),
  );
  return [
    ...groupBy(sorted, (finding) => (finding.severity === "note" ? finding : finding.objects[0])).values(),
  ].flat();
}

/** Waivers have the form `CODE` or `CODE:OBJECT`. */
export const isWaived = ({ code, objects }: FindingData, accepted: readonly string[]): boolean =>
  accepted.includes(code) || objects.some((object) => accepted.includes(`${code}:${object}`));

/** The findings that stop an apply. */
export const stopping = (findings: readonly Finding[], accepted: readonly string[] = []): Finding[] =>
  findings.filter((finding) => stops(finding) && !isWaived(finding, accepted));

/** `all` means the findings that the user was shown, and never one that turns up later. */
export function waivers(accept: readonly string[], shown: readonly Finding[]): string[] {
  return [...new Set(accept.flatMap((waiver) => (waiver === "all" ? stopping(shown).map(waiverFor) : [waiver])))];
}
