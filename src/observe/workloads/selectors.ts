import { z } from "zod";
import type { NodeTerm } from "../../model/pod.ts";
import { requirementsOf } from "../../model/selectors.ts";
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

export const nodeTermOf = (term: z.infer<typeof nodeTerm>): NodeTerm => ({
  labels: requirementsOf(term.matchExpressions),
  fields: requirementsOf(term.matchFields),
});
