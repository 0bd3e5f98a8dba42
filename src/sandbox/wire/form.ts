import { z } from "zod";

// The query and EC2 protocols send a form, in which every value is text and `A.1.B` is a field of a list's item.

export const formBoolean = z.stringbool({ truthy: ["true"], falsy: ["false"] });

export const formInteger = (min: number, max = 2 ** 31 - 1): z.ZodType<number> =>
  z.coerce.number().int().min(min).max(max);

/** A list of the query protocol: `X.member.1`, or a bare `X=` when it is empty. */
export function members<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.preprocess(
    (value) => value || { member: [] },
    z.strictObject({ member: z.array(item) }).transform(({ member }) => member),
  );
}
