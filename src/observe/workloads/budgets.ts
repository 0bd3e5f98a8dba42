import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { selectorOf } from "../../model/selectors.ts";
import { count, listOf, namespaced, namespaceOf, oneOf, part, text } from "./fields.ts";
import { reader } from "./gathered.ts";
import { labelSelector } from "./selectors.ts";

const isAmount = (value: unknown): boolean =>
  typeof value === "string" ? /^0*(100|\d\d?)%$/.test(value) : Number.isInteger(value) && Number(value) >= 0;
const amount = z
  .custom<number | string>(isAmount, 'must be a whole number without quotes, or a percentage such as "50%"')
  .nullish();

const fields = {
  selector: labelSelector,
  minAvailable: amount,
  maxUnavailable: amount,
  unhealthyPodEvictionPolicy: oneOf("IfHealthyBudget", "AlwaysAllow"),
};

// Budgets are what people edit to try a fix. A key far from any known one may be new to Kubernetes, and is dropped.
const spec = z
  .looseObject({})
  .superRefine((given, context) => {
    for (const key of Object.keys(given).filter((key) => !(key in fields))) {
      const meant = Object.keys(fields).find((known) => distance(known.toLowerCase(), key.toLowerCase()) <= 2);
      if (meant) context.addIssue({ code: "custom", path: [key], message: `is not a field. Did you mean ${meant}?` });
    }
  })
  .pipe(z.object(fields))
  .refine(
    ({ minAvailable, maxUnavailable }) => (minAvailable ?? null) === null || (maxUnavailable ?? null) === null,
    "has both minAvailable and maxUnavailable. Keep one",
  );

export const budgets = reader(
  z.object({
    metadata: namespaced,
    spec,
    status: part({
      expectedPods: count,
      currentHealthy: count,
      desiredHealthy: count,
      conditions: listOf(z.object({ type: z.string(), reason: text })),
    }),
  }),
  ({ metadata, spec, status }, into, { key, apiVersion }) => {
    const selector = selectorOf(spec.selector);
    into.budgets.set(key, {
      namespace: namespaceOf(metadata),
      name: metadata.name,
      // Before policy/v1, an empty selector matched nothing.
      selector: apiVersion === "policy/v1beta1" && selector?.length === 0 ? undefined : into.shared.of(selector),
      minAvailable: spec.minAvailable ?? undefined,
      maxUnavailable: spec.maxUnavailable ?? undefined,
      alwaysAllowsUnhealthy: spec.unhealthyPodEvictionPolicy === "AlwaysAllow",
      status:
        typeof status?.expectedPods === "number"
          ? {
              expectedPods: status.expectedPods,
              currentHealthy: status.currentHealthy ?? 0,
              desiredHealthy: status.desiredHealthy ?? 0,
              syncFailed: status.conditions?.some(({ reason }) => reason === "SyncFailed") ?? false,
            }
          : undefined,
    });
  },
);
