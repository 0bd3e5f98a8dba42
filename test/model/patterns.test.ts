import fc from "fast-check";
import { expect, test } from "vitest";
import { fits } from "../../src/model/patterns.ts";

const textOf = (...letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });

test("a pattern fits what the regular expression for it does", () => {
  const agrees = fc.property(textOf("a", "b", "*"), textOf("a", "b"), (pattern, text) => {
    expect(fits(pattern, text)).toBe(new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(text));
  });
  fc.assert(agrees, { seed: 1, numRuns: 3000 });
});
