import { createHash } from "node:crypto";
import { choicesBy } from "../../bench/differential/random.ts";

/** A xorshift generator, since a run draws thousands of times and a hash for each would show. */
export function randomFrom(seed) {
  let state = createHash("sha256").update(seed).digest().readInt32BE() | 1;
  return choicesBy(() => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  });
}
