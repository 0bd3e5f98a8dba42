import type { STSClient } from "@aws-sdk/client-sts";

type Provider = STSClient["config"]["credentials"];
export type Credentials = Awaited<ReturnType<Provider>>;

/** Keys are replaced this long before they end, which leaves time to try several times. */
const AHEAD_MS = 5 * 60_000;
/** While the keys still work, a source that has no better ones is left alone for this long. */
const ASK_EVERY_MS = 30_000;

/**
 * One identity's keys, kept fresh for as long as a taskset runs. The SDK's own cache never reads a file again, and
 * goes on with expired keys when it cannot renew them. Their end is by the system's clock, as signatures are.
 */
export class Keys {
  readonly #load: (account: string | undefined) => Promise<Credentials>;
  #held: Credentials | undefined;
  #loading: Promise<Credentials> | undefined;
  #askedAt = 0;
  /** Set once they have reached a cluster. Later keys have to be of the same account. */
  account: string | undefined;
  /** For the SDK's clients, which put no cache of their own before one that is marked so. */
  readonly provider: Provider = Object.assign(() => this.lasting(AHEAD_MS), { memoized: true });

  constructor(load: (account: string | undefined) => Promise<Credentials>) {
    this.#load = load;
  }

  /** Keys that last this long if there are any to be had, and otherwise keys that work now. */
  async lasting(ms: number = AHEAD_MS): Promise<Credentials> {
    const held = this.#held;
    const left = (held?.expiration?.getTime() ?? Infinity) - Date.now();
    if (!held || left <= 0) return this.#reload();
    if (left > ms || Date.now() - this.#askedAt < ASK_EVERY_MS) return held;
    return this.#reload().catch(() => held);
  }

  /** For when keys have been refused, by default the present ones. Says whether there are others to try. */
  async replace(refused: Credentials | undefined = this.#held): Promise<boolean> {
    const { accessKeyId, secretAccessKey, sessionToken } =
      this.#held && this.#held !== refused ? this.#held : await this.#reload();
    return (
      accessKeyId !== refused?.accessKeyId ||
      secretAccessKey !== refused.secretAccessKey ||
      sessionToken !== refused.sessionToken
    );
  }

  #reload(): Promise<Credentials> {
    this.#loading ??= this.#load(this.account)
      .then((loaded) => {
        this.#held = loaded;
        return loaded;
      })
      .finally(() => {
        this.#loading = undefined;
        this.#askedAt = Date.now();
      });
    return this.#loading;
  }
}
