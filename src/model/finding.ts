import { z } from "zod";

export const findingSchema = z.object({
  code: z.string(),
  /** `blocker` and `risk` stop an apply unless they are accepted. */
  severity: z.enum(["blocker", "risk", "unknown", "note"]),
  objects: z.array(z.string()),
  message: z.string(),
  fix: z.string(),
});
export type Finding = z.infer<typeof findingSchema>;

export const verdictSchema = z.enum(["safe", "unknown", "at-risk", "blocked"]);
export type Verdict = z.infer<typeof verdictSchema>;

/** The narrowest `--accept` that waives a finding. */
export const waiverFor = ({ code, objects }: Finding): string => (objects[0] ? `${code}:${objects[0]}` : code);

export const stops = ({ severity }: Finding): boolean => severity === "blocker" || severity === "risk";

/** The findings that stop an apply, given waivers of the form `CODE` or `CODE:OBJECT`. */
export function stopping(findings: readonly Finding[], accepted: readonly string[] = []): Finding[] {
  const isWaived = ({ code, objects }: Finding): boolean =>
    accepted.includes(code) || objects.some((object) => accepted.includes(`${code}:${object}`));
  return findings.filter((finding) => stops(finding) && !isWaived(finding));
}

/** `all` means the findings that the user was shown, and never one that turns up later. */
export function waivers(accept: readonly string[], shown: readonly Finding[]): string[] {
  return accept.flatMap((waiver) => (waiver === "all" ? stopping(shown).map(waiverFor) : [waiver]));
}
