import type { Taint, TextMap } from "./desired.ts";
import type { NodeTerm, Requirement, Selector, Toleration } from "./pod.ts";

/** The taint that stands for a cordon. */
export const CORDON: Taint = { key: "node.kubernetes.io/unschedulable", value: "", effect: "NoSchedule" };

type Expression = Omit<Requirement, "values"> & { readonly values?: readonly string[] | null };

/** As Kubernetes writes one. */
export interface LabelSelector {
  readonly matchLabels?: TextMap | null;
  readonly matchExpressions?: readonly Expression[] | null;
}

export const requirementsOf = (expressions: LabelSelector["matchExpressions"]): Requirement[] =>
  (expressions ?? []).map(({ key, operator, values }) => ({ key, operator, values: values ?? [] }));

export const selectorOfLabels = (labels: TextMap | null | undefined): Selector =>
  Object.entries(labels ?? {})
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, value]) => ({ key, operator: "In", values: [value] }));

export const selectorOf = (selector: LabelSelector | null | undefined): Selector | undefined =>
  selector ? [...selectorOfLabels(selector.matchLabels), ...requirementsOf(selector.matchExpressions)] : undefined;

/** Never something that every object inherits, such as `constructor`. */
export function labelOf(labels: TextMap, key: string): string | undefined {
  const value = labels[key];
  return typeof value === "string" ? value : undefined;
}

function compares(operator: "Gt" | "Lt", value: string | undefined, bound: string | undefined): boolean {
  if (![value, bound].every((text) => /^[-+]?\d+$/.test(text ?? ""))) return false;
  return operator === "Gt" ? Number(value) > Number(bound) : Number(value) < Number(bound);
}

function holds({ key, operator, values }: Requirement, labels: TextMap): boolean {
  const value = labelOf(labels, key);
  if (operator === "In") return value !== undefined && values.includes(value);
  if (operator === "NotIn") return value === undefined || !values.includes(value);
  if (operator === "Exists" || operator === "DoesNotExist") return (value !== undefined) === (operator === "Exists");
  return compares(operator, value, values[0]);
}

export const matches = (selector: Selector | undefined, labels: TextMap): boolean =>
  !!selector?.every((requirement) => holds(requirement, labels));

export const matchesTerm = ({ labels, fields }: NodeTerm, node: { name: string; labels: TextMap }): boolean =>
  labels.length + fields.length > 0 &&
  matches(labels, node.labels) &&
  (fields.length === 0 || matches(fields, { "metadata.name": node.name }));

export function tolerates({ key, operator, value, effect }: Toleration, taint: Taint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  if (operator === "Gt" || operator === "Lt") return compares(operator, taint.value, value);
  return operator === "Exists" || value === taint.value;
}

export const showTaint = ({ key, value, effect }: Taint): string => `${key}${value && `=${value}`}:${effect}`;

export const isSameSlot = (a: Taint, b: Taint): boolean => a.key === b.key && a.effect === b.effect;

export function showRequirement({ key, operator, values }: Requirement): string {
  if (operator === "Exists" || operator === "DoesNotExist") return operator === "Exists" ? key : `!${key}`;
  if (operator === "In" && values.length === 1) return `${key}=${values[0]}`;
  return `${key} ${operator.toLowerCase()} (${values.join(", ")})`;
}
