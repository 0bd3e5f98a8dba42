import { z } from "zod";
import { selectorOf } from "../../model/selectors.ts";
import { conditions, count, flag, holds, listOf, part, text, texts } from "./fields.ts";
import { reader } from "./gathered.ts";
import { addOwner, ownerSchema } from "./owners.ts";
import { podTemplate } from "./pod-schema.ts";
import { labelSelector } from "./selectors.ts";

const DEFAULT_BACKOFF_LIMIT = 6;
/** How an evicted container ends, unless it handles the signal: by SIGKILL or by SIGTERM. */
const EXIT_CODES = [137, 143];
const ENDINGS = ["Complete", "Failed", "Suspended", "FailureTarget", "SuccessCriteriaMet"];

const rule = z.object({
  action: z.enum(["Ignore", "Count", "FailJob", "FailIndex"]),
  onExitCodes: part({ operator: z.enum(["In", "NotIn"]), values: z.array(z.int()) }),
  onPodConditions: listOf(z.object({ type: z.string(), status: text })),
});

const schema = ownerSchema.extend({
  spec: z.object({
    selector: labelSelector,
    template: podTemplate,
    suspend: flag,
    backoffLimit: count,
    backoffLimitPerIndex: count,
    podFailurePolicy: part({ rules: listOf(rule) }),
  }),
  status: part({ conditions, failed: count, uncountedTerminatedPods: part({ failed: texts }) }),
});

function matches({ onExitCodes, onPodConditions }: z.infer<typeof rule>, exitCode: number): boolean {
  if (onExitCodes) return onExitCodes.values.includes(exitCode) === (onExitCodes.operator === "In");
  return (
    onPodConditions?.some(({ type, status }) => type === "DisruptionTarget" && (status || "True") === "True") ?? false
  );
}

function toleranceOf({ spec, status }: z.infer<typeof schema>): { evictionsLeft?: number; failuresPerIndex?: number } {
  const actions = EXIT_CODES.map((code) => spec.podFailurePolicy?.rules?.find((rule) => matches(rule, code))?.action);
  if (actions.every((action) => action === "Ignore")) return {};
  // A Job with a failed index runs on, but ends as failed.
  if (actions.includes("FailJob") || actions.includes("FailIndex")) return { evictionsLeft: 0 };
  const failuresPerIndex = spec.backoffLimitPerIndex ?? undefined;
  const limit = spec.backoffLimit ?? (failuresPerIndex === undefined ? DEFAULT_BACKOFF_LIMIT : 2 ** 31 - 1);
  const failed = (status?.failed ?? 0) + (status?.uncountedTerminatedPods?.failed?.length ?? 0);
  return { evictionsLeft: Math.max(0, limit - failed), failuresPerIndex };
}

export const jobs = reader(schema, (object, into, entry) => {
  const { spec, status } = object;
  const { evictionsLeft, failuresPerIndex } = toleranceOf(object);
  addOwner(object, into, entry, {
    selector: into.shared.of(selectorOf(spec.selector)),
    template: into.templateOf(spec.template),
    job: { over: Boolean(spec.suspend) || ENDINGS.some((type) => holds(status?.conditions, type)), evictionsLeft },
  });
  into.failuresPerIndex.set(entry.key, failuresPerIndex);
});
