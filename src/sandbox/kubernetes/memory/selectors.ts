import type { LabelSelector, Node, NodeSelector, NodeTaint, Requirement, Toleration } from "../schemas.ts";
import { StatusError } from "../status.ts";

type Labels = Readonly<Record<string, string>> | undefined;

function meets(labels: Labels, { key, operator, values = [] }: Requirement): boolean {
  const value = labels && Object.hasOwn(labels, key) ? labels[key] : undefined;
  if (value === undefined) return operator === "NotIn" || operator === "DoesNotExist";
  if (operator === "In" || operator === "NotIn") return values.includes(value) === (operator === "In");
  if (operator === "Gt") return Number(value) > Number(values[0]);
  if (operator === "Lt") return Number(value) < Number(values[0]);
  return operator === "Exists";
}

export const meetsAll = (labels: Labels, requirements: readonly Requirement[] = []): boolean =>
  requirements.every((requirement) => meets(labels, requirement));

/** An empty selector picks everything, and a missing one nothing. */
export const selects = (selector: LabelSelector | undefined, labels: Labels): boolean =>
  selector !== undefined &&
  Object.entries(selector.matchLabels ?? {}).every(([key, value]) => labels?.[key] === value) &&
  meetsAll(labels, selector.matchExpressions);

export const admitsNode = (selector: NodeSelector | undefined, { metadata }: Node): boolean =>
  selector?.nodeSelectorTerms.some(
    ({ matchExpressions = [], matchFields = [] }) =>
      matchExpressions.length + matchFields.length > 0 &&
      meetsAll(metadata.labels, matchExpressions) &&
      meetsAll({ "metadata.name": metadata.name }, matchFields),
  ) ?? true;

export const tolerates = (tolerations: readonly Toleration[] | undefined, taint: NodeTaint): boolean =>
  (tolerations ?? []).some(
    ({ key, operator, value = "", effect }) =>
      (!effect || effect === taint.effect) &&
      (!key || key === taint.key) &&
      (operator === "Exists" || value === (taint.value ?? "")),
  );

/** Reads a selector in a query, such as `app=web,tier notin (db),!canary`. */
export function parseSelector(text: string | null): Requirement[] {
  return (text ? text.split(/,(?![^(]*\))/) : []).map((term): Requirement => {
    const [, absent, key, sign, value = "", word, set] =
      /^(!?)([\w./-]+)(?:\s*(==?|!=)\s*([\w.-]*)|\s+(in|notin)\s*\(([^)]*)\))?$/.exec(term.trim()) ?? [];
    if (!key || (absent && (sign || word))) throw new StatusError(400, `unable to parse requirement: ${term}`);
    if (!sign && !word) return { key, operator: absent ? "DoesNotExist" : "Exists" };
    const values = set?.split(",").map((each) => each.trim()) ?? [value];
    return { key, operator: sign === "!=" || word === "notin" ? "NotIn" : "In", values };
  });
}
