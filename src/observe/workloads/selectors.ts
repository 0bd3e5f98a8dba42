import { z } from "zod";
import type { TextMap } from "../../model/desired.ts";
import type { NodeTerm, Requirement, Selector } from "../../model/pod.ts";
import { listOf, part, textMap, texts } from "./fields.ts";

const OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist"] as const;
const expression = z.object({ key: z.string(), operator: z.enum(OPERATORS), values: texts });
const nodeExpression = expression.extend({ operator: z.enum([...OPERATORS, "Gt", "Lt"]) });

// Were an unknown key dropped, `selector: { app: web }` would select everything.
export const labelSelector = z.strictObject({ matchLabels: textMap, matchExpressions: listOf(expression) }).nullish();
export const nodeTerm = z.strictObject({
  matchExpressions: listOf(nodeExpression),
  matchFields: listOf(nodeExpression),
});
export const nodeSelector = part({ nodeSelectorTerms: z.array(nodeTerm) });

const requirementsOf = (expressions: z.infer<typeof nodeExpression>[] | null | undefined): Requirement[] =>
  (expressions ?? []).map(({ key, operator, values }) => ({ key, operator, values: values ?? [] }));

export const selectorOfLabels = (labels: TextMap | null | undefined): Selector =>
  Object.entries(labels ?? {})
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, value]) => ({ key, operator: "In", values: [value] }));

export const selectorOf = (selector: z.infer<typeof labelSelector>): Selector | undefined =>
  selector ? [...selectorOfLabels(selector.matchLabels), ...requirementsOf(selector.matchExpressions)] : undefined;

export const nodeTermOf = (term: z.infer<typeof nodeTerm>): NodeTerm => ({
  labels: requirementsOf(term.matchExpressions),
  fields: requirementsOf(term.matchFields),
});
