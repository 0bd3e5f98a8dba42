import { isDeepStrictEqual } from "node:util";

const TOKEN_LIFE_MS = 24 * 60 * 60 * 1000;

interface TokenUse {
  readonly action: string;
  readonly token: string | undefined;
  readonly input: unknown;
  readonly now: Date;
}

/** Remembers what each token was first answered with. A call that was refused does not use up its token. */
export class IdempotencyTokens {
  readonly #first = new Map<string, TokenUse & { readonly output: object }>();

  once(use: TokenUse, mismatch: Error, act: () => object): object {
    if (use.token === undefined) return act();
    const key = `${use.action} ${use.token}`;
    const first = this.#first.get(key);
    if (first && use.now.getTime() - first.now.getTime() < TOKEN_LIFE_MS) {
      if (!isDeepStrictEqual(first.input, use.input)) throw mismatch;
      return first.output;
    }
    const output = act();
    this.#first.set(key, structuredClone({ ...use, output }));
    return output;
  }
}
