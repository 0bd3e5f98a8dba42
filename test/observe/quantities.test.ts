import fc from "fast-check";
import { expect, test } from "vitest";
import { isQuantity, thousandthsOf } from "../../src/observe/workloads/quantity.ts";

test.each([
  ["100m", 100n],
  ["0.1", 100n],
  [".5", 500n],
  ["5.", 5000n],
  ["+2", 2000n],
  [0.25, 250n],
  [1e-7, 1n],
  ["1500u", 2n],
  ["1n", 1n],
  ["0n", 0n],
  ["1.5Gi", 1536n * 2n ** 20n * 1000n],
  ["129e6", 129_000_000_000n],
  ["1E3", 1_000_000n],
  ["1E", 10n ** 21n],
  ["12e-1", 1200n],
  ["9Ei", (2n ** 63n - 1n) * 1000n],
  ["1e999999999", (2n ** 63n - 1n) * 1000n],
  ["1e-999999999", 1n],
])("%s is %s thousandths", (quantity, thousandths) => {
  expect(isQuantity(quantity)).toBe(true);
  expect(thousandthsOf(quantity)).toBe(thousandths);
});

test.each([
  "",
  ".",
  "Gi",
  "1K",
  "1ki",
  "1GB",
  "1 Gi",
  "1,5",
  "-1",
  "1e",
  "1e1.5",
  "1e3m",
  "0x10",
  Number.NaN,
  true,
  null,
])("%j is no quantity", (quantity) => expect(isQuantity(quantity)).toBe(false));

test("any quantity comes to the least number of thousandths that covers it", () => {
  const inBillionths = { n: 1n, u: 10n ** 3n, m: 10n ** 6n, "": 10n ** 9n, k: 10n ** 12n, G: 10n ** 18n };
  Object.assign(inBillionths, { "e-4": 10n ** 5n, "E+2": 10n ** 11n, Ki: (10n ** 9n) << 10n, Gi: (10n ** 9n) << 30n });
  const parts = [fc.nat(99_999_999), fc.nat(8), fc.constantFrom(...Object.entries(inBillionths))] as const;
  const property = fc.property(...parts, (digits, places, [suffix, unit]) => {
    const text = String(digits).padStart(8, "0");
    const read = thousandthsOf(`${text.slice(0, 8 - places)}.${text.slice(8 - places)}${suffix}`);
    const [exact, step] = [BigInt(digits) * unit, 10n ** BigInt(6 + places)];
    return read * step >= exact && (read - 1n) * step < exact;
  });
  fc.assert(property, { seed: 7, numRuns: 2000 });
});
