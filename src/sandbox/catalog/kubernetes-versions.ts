const OLDEST_MINOR = 14;
export const NEWEST_MINOR = 36;
export const DEFAULT_MINOR = 34;

/** The newest patch of each minor, from the oldest on. */
const PATCHES = [9, 12, 15, 17, 20, 15, 15, 14, 17, 17, 17, 16, 15, 16, 15, 15, 14, 14, 13, 11, 8, 5, 1];

const END_OF_STANDARD_SUPPORT: Readonly<Record<number, string>> = {
  23: "2023-10-11",
  24: "2024-01-31",
  25: "2024-05-01",
  26: "2024-06-11",
  27: "2024-07-24",
  28: "2024-11-26",
  29: "2025-03-23",
  30: "2025-07-23",
  31: "2025-11-26",
  32: "2026-03-23",
  33: "2026-07-29",
  34: "2026-12-02",
  35: "2027-03-27",
  36: "2027-08-02",
};

export const minorRange = (from: number, to: number): number[] =>
  Array.from({ length: to - from + 1 }, (_, index) => from + index);

export const KNOWN_MINORS = minorRange(OLDEST_MINOR, NEWEST_MINOR);

/** 33 for `1.33`. Undefined for any other form. */
export function parseMinor(version: string | undefined): number | undefined {
  const digits = /^1\.([1-9]\d*)$/.exec(version ?? "")?.[1];
  return digits === undefined ? undefined : Number(digits);
}

export const versionOf = (minor: number): string => `1.${minor}`;

export const newestPatch = (minor: number): number => PATCHES[minor - OLDEST_MINOR] ?? 0;

/** Fixed, whatever the clock says, so that a rehearsal gives the same result next year. */
export function supportOf(minor: number): "STANDARD_SUPPORT" | "EXTENDED_SUPPORT" | "UNSUPPORTED" {
  if (minor >= 34) return "STANDARD_SUPPORT";
  return minor >= 31 ? "EXTENDED_SUPPORT" : "UNSUPPORTED";
}

/** A version has 14 months of standard support, then 12 of extended. Those before 1.23 are put 4 months apart. */
export function supportDates(minor: number): Readonly<Record<string, Date>> {
  const monthsFromEnd = (months: number): Date => {
    const date = new Date(END_OF_STANDARD_SUPPORT[minor] ?? Date.UTC(2023, 9 - 4 * (23 - minor), 11));
    date.setUTCMonth(date.getUTCMonth() + months);
    return date;
  };
  return {
    releaseDate: monthsFromEnd(-14),
    endOfStandardSupportDate: monthsFromEnd(0),
    endOfExtendedSupportDate: monthsFromEnd(12),
  };
}
