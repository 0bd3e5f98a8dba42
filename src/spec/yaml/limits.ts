import type { Position } from "./tree.ts";

// Besides the size of a file, what bounds the time and memory of reading it.

export const MAX_DEPTH = 64;
export const MAX_DOCUMENTS = 10_000;
export const MAX_ALIASED_BYTES = 5 * 1024 * 1024;
/** The parser holds some 250 bytes for each. 5 MB of node groups has about 2 million; 5 MB of `a,a,a` has 5 million. */
export const MAX_TOKENS = 2_500_000;

export class LimitPassed extends Error {
  readonly at: Position;
  constructor(at: Position, message: string) {
    super(message);
    this.at = at;
  }
}

export const tooDeep = (at: Position): LimitPassed =>
  new LimitPassed(at, `This is nested deeper than the limit of ${MAX_DEPTH} levels. Flatten it.`);

export const tooMany = (at: Position, limit: number, what: string): LimitPassed =>
  new LimitPassed(at, `The file passes the limit of ${limit.toLocaleString("en")} ${what} here. Split it.`);
