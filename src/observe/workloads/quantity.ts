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

/** A cluster has few different quantities, and asks for them over and over. */
const known = new Map<string | number, bigint>();
const MAX_KNOWN = 10_000;

function remembered(quantity: string | number): bigint {
  const amount = known.get(quantity) ?? thousandthsOf(quantity);
  if (known.size < MAX_KNOWN) known.set(quantity, amount);
  return amount;
}

/** Where lists name the same resource, the last counts. */
export function amountsOf(...lists: (ResourceList | null | undefined)[]): Amounts {
  const amounts: Amounts = new Map();
  for (const list of lists) for (const name in list) amounts.set(name, remembered(list[name] ?? 0));
  return amounts;
}

/** Rounds as the scheduler does, once the amounts are added up. */
export function resourcesOf(amounts: Amounts): Resources {
  const resources: Record<string, number> = {};
  for (const [name, amount] of amounts) resources[name] = Number(name === "cpu" ? amount : divideUp(amount, 1000n));
  return resources;
}
