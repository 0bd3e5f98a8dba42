import type { Resources } from "../../model/pod.ts";

/** Exact amounts of resources, in thousandths, which is as fine as the API server keeps them. */
export type Amounts = Map<string, bigint>;
export type ResourceList = Readonly<Record<string, string | number>>;

const FORM = /^\+?(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d+))?$/;
const POWERS_OF_TEN: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const LARGEST = (2n ** 63n - 1n) * 1000n;
/** With these, no quantity takes long to work out. Any exponent beyond gives the largest amount, or the smallest. */
const MAX_LENGTH = 100;
const MAX_EXPONENT = 2 * MAX_LENGTH;

/** No resource may be negative, so a minus sign is not taken. */
export function isQuantity(quantity: unknown): quantity is string | number {
  const text = typeof quantity === "number" ? String(quantity) : quantity;
  return typeof text === "string" && text.length <= MAX_LENGTH && FORM.test(text.trim());
}

const divideUp = (amount: bigint, by: bigint): bigint => (amount + by - 1n) / by;

/** Rounded up. The quantity must have passed `isQuantity`. */
export function thousandthsOf(quantity: string | number): bigint {
  const [, whole = "", fraction = "", binary, decimal = "", exponent = 0] = FORM.exec(String(quantity).trim()) ?? [];
  const digits = BigInt(whole + fraction) << BigInt(binary ? 10 * ("KMGTPE".indexOf(binary) + 1) : 0);
  const power = (POWERS_OF_TEN[decimal] ?? Number(exponent)) + 3 - fraction.length;
  const scale = 10n ** BigInt(Math.min(Math.abs(power), MAX_EXPONENT));
  const amount = power < 0 ? divideUp(digits, scale) : digits * scale;
  return amount < LARGEST ? amount : LARGEST;
}

export const amountsOf = (list: ResourceList | null | undefined): Amounts =>
  new Map(Object.entries(list ?? {}).map(([name, quantity]) => [name, thousandthsOf(quantity)]));

/** Rounds as the scheduler does, once the amounts are added up. */
export const resourcesOf = (amounts: Amounts): Resources =>
  Object.fromEntries(
    Array.from(amounts, ([name, amount]) => [name, Number(name === "cpu" ? amount : divideUp(amount, 1000n))]),
  );
