import { z } from "zod";
import { isQuantity } from "./quantity.ts";

// The schemas of this folder are also the allow-list of a snapshot: a field that they do not name is dropped.
// As in the API server, null is the same as left out.

export const text = z.string().nullish();
export const flag = z.boolean().nullish();
export const integer = z.int().nullish();
export const count = z.int().min(0).nullish();
export const textMap = z.record(z.string(), z.string()).nullish();
export const listOf = <Item extends z.ZodType>(item: Item) => z.array(item).nullish();
export const part = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).nullish();
export const oneOf = <const Value extends string>(...values: Value[]) => z.enum([...values, ""]).nullish();
export const texts = listOf(z.string());

const quantity = z.custom<string | number>(isQuantity, 'must be a quantity of zero or more, such as "500m" or "2Gi"');
export const resourceList = z.record(z.string(), quantity).nullish();

export const conditions = listOf(z.object({ type: z.string(), status: z.string() }));
export const holds = (list: z.infer<typeof conditions>, type: string): boolean =>
  list?.some((condition) => condition.type === type && condition.status === "True") ?? false;

export const named = z.object({ name: z.string().min(1) });
export const namespaced = named.extend({ namespace: text });
export const owned = namespaced.extend({
  deletionTimestamp: text,
  ownerReferences: listOf(z.object({ kind: z.string(), name: z.string(), uid: text, controller: flag })),
});

export const namespaceOf = (metadata: z.infer<typeof namespaced>): string => metadata.namespace || "default";
