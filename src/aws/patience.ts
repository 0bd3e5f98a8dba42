/** A service that has let no call through for this long is given up on. */
const STARVED_MS = 30_000;
const [FIRST_DELAY_MS, MAX_DELAY_MS] = [200, 5000];
/** For a call that fails in some other passing way. */
const MAX_ATTEMPTS = 4;

interface Token {
  /** Attempts that have failed for another reason than throttling. */
  readonly failures: number;
  getRetryCount(): number;
  getRetryDelay(): number;
}

const tokenOf = (count: number, failures: number, delay: number): Token => ({
  failures,
  getRetryCount: () => count,
  getRetryDelay: () => delay,
});

/**
 * A retry strategy for reading a fleet, which throttling only slows down. The SDK's own has a budget of a hundred
 * retries for all of a client's calls, and a few hundred clusters use that up in the first second.
 */
export class Patience {
  /** The first and the latest throttling since a call got through. */
  #starved: { readonly since: number; readonly last: number } | undefined;

  async acquireInitialRetryToken(): Promise<Token> {
    return tokenOf(0, 0, 0);
  }

  async refreshRetryTokenForRetry(token: Token, { errorType }: { errorType: string }): Promise<Token> {
    const count = token.getRetryCount() + 1;
    const failures = token.failures + (errorType === "THROTTLING" ? 0 : 1);
    const goesOn = errorType === "THROTTLING" ? this.#hasHope() : errorType === "TRANSIENT" && failures < MAX_ATTEMPTS;
    if (!goesOn) throw new Error("The SDK throws the call's own error in place of this one.");
    return tokenOf(
      count,
      failures,
      Math.min(MAX_DELAY_MS, FIRST_DELAY_MS * 2 ** (count - 1)) * (0.5 + Math.random() / 2),
    );
  }

  recordSuccess(): void {
    this.#starved = undefined;
  }

  #hasHope(): boolean {
    const now = Date.now();
    const since = this.#starved && now - this.#starved.last < STARVED_MS ? this.#starved.since : now;
    this.#starved = { since, last: now };
    return now - since < STARVED_MS;
  }
}
