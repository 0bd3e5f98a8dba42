import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { z } from "zod";
import manifest from "../../../package.json" with { type: "json" };
import { isSecureUrl } from "../../api/access.ts";
import { MAX_PAGE, pageSchema } from "../../api/paging.ts";
import { MAX_BODY_BYTES } from "../../api/plans.ts";
import { DaytwoError } from "../../model/errors.ts";
import { type GlobalFlags, serverUrlOf } from "../flags.ts";
import { warn } from "../output.ts";
import { failureIn, jsonIn, notDaytwo, Outage, outageOf } from "./failures.ts";

/** How long it goes on trying: a server may be restarting. */
const PATIENCE_MS = 5 * 60_000;
/** The same, where nothing has ever answered, which is more likely a wrong URL. */
const FIRST_PATIENCE_MS = 1000;
const LONGEST_WAIT_MS = 5000;

export type Method = "GET" | "POST" | "PUT" | "DELETE";

export interface Sending {
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  readonly body?: object;
  readonly signal?: AbortSignal;
  /** Doing it twice would do harm, so it is sent again only if it cannot have arrived. */
  readonly unrepeatable?: boolean;
  /** How long one attempt may take. By default, `fetch` gives up after five minutes of silence. */
  readonly attemptMs?: number;
  /** Is told that the server is away. By default, standard error is. */
  readonly onOutage?: (message: string) => void;
}

/** A name or an id, as part of a path. */
export function segment(text: string): string {
  if (/^\.*$/.test(text)) throw new DaytwoError(`"${text}" is no name or id. Correct it.`);
  return encodeURIComponent(text);
}

/** The API of `daytwo serve`. Paths are below /api/v1, and every failure is a DaytwoError. */
export class Client {
  readonly url: string;
  readonly #token: string;
  readonly #verbose: boolean;
  #hasAnswered = false;

  constructor(url: string, token: string, verbose = false) {
    this.url = url;
    this.#token = token;
    this.#verbose = verbose;
  }

  get<T>(path: string, schema: z.ZodType<T>, sending?: Sending): Promise<T> {
    return this.send("GET", path, schema, sending);
  }

  post<T>(path: string, schema: z.ZodType<T>, sending?: Sending): Promise<T> {
    return this.send("POST", path, schema, sending);
  }

  /** Every page of a list. */
  async all<T>(path: string, item: z.ZodType<T>, query?: Sending["query"]): Promise<T[]> {
    const items: T[] = [];
    let cursor: string | undefined;
    do {
      const page = await this.get(path, pageSchema(item), { query: { ...query, limit: MAX_PAGE, cursor } });
      items.push(...page.items);
      cursor = page.next ?? undefined;
    } while (cursor);
    return items;
  }

  async send<T>(method: Method, path: string, schema: z.ZodType<T>, sending: Sending = {}): Promise<T> {
    const key = method === "POST" ? randomUUID() : undefined;
    const attempt = async (): Promise<string> => {
      const late = new AbortController();
      const giveUp = (): void => late.abort(new Outage(`${this.url} did not answer in time.`));
      const timer = sending.attemptMs && setTimeout(giveUp, sending.attemptMs);
      const signal = AbortSignal.any([late.signal, sending.signal ?? []].flat());
      try {
        return await (await this.open(method, path, { ...sending, signal }, key)).text();
      } finally {
        clearTimeout(timer);
      }
    };
    const unrepeatable = sending.unrepeatable ?? method === "DELETE";
    return this.parse(await this.persist(attempt, { ...sending, unrepeatable }), schema);
  }

  parse<T>(text: string, schema: z.ZodType<T>): T {
    const json = jsonIn(text);
    const parsed = schema.safeParse(json);
    if (parsed.success) return parsed.data;
    // A strict schema may stand inside a reply, and a newer server may have added to it.
    const issue = parsed.error.issues.find(({ code }) => code !== "unrecognized_keys");
    if (!issue) return json as T;
    throw notDaytwo(
      this.url,
      json === undefined ? "no JSON" : `JSON with an unexpected ${issue.path.join(".") || "shape"}`,
    );
  }

  /** One attempt, as far as the headers of a reply that is no failure. */
  async open(method: Method, path: string, { query = {}, body, signal }: Sending, key?: string): Promise<Response> {
    const url = new URL(`${this.url}/api/v1/${path}`);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
    const text = body && JSON.stringify(body);
    if (text && Buffer.byteLength(text) > MAX_BODY_BYTES) {
      const limit = `${MAX_BODY_BYTES / 2 ** 20} MiB`;
      throw new DaytwoError(
        `Encoded, the files and what they name pass the server's limit of ${limit}. Package the charts.`,
      );
    }
    const headers = {
      authorization: `Bearer ${this.#token}`,
      "user-agent": `daytwo/${manifest.version}`,
      ...(text && { "content-type": "application/json" }),
      ...(key && { "idempotency-key": key }),
    };
    // A redirect could take the files, or a change, to another place.
    const reply = await fetch(url, { method, headers, body: text, signal, redirect: "manual" });
    this.#hasAnswered = true;
    if (this.#verbose) process.stderr.write(`${this.#hide(`${method} ${url}`)} ${reply.status}\n`);
    if (reply.ok) return reply;
    throw failureIn(this.url, reply, this.#hide(await reply.text()));
  }

  /** Tries again, ever more slowly, for as long as the server is away or busy. */
  async persist<T>(attempt: () => Promise<T>, { signal, unrepeatable, onOutage = warn }: Sending): Promise<T> {
    let since: number | undefined;
    let isTold = false;
    for (let backOff = 200; ; backOff = Math.min(2 * backOff, LONGEST_WAIT_MS)) {
      try {
        return await attempt();
      } catch (error) {
        signal?.throwIfAborted();
        const outage = outageOf(this.url, error);
        if (!(outage instanceof Outage)) throw outage;
        if (unrepeatable && outage.mayHaveArrived) {
          throw new DaytwoError(`${outage.message} It may have been done all the same, so look before you try again.`);
        }
        since ??= performance.now();
        const wait = Math.max(backOff * (0.5 + Math.random() / 2), outage.retryAfterMs);
        const isKnown = this.#hasAnswered;
        if (performance.now() + wait - since > (isKnown ? PATIENCE_MS : FIRST_PATIENCE_MS)) {
          const maySpeakTls = !isKnown && outage.mayHaveArrived && this.url.startsWith("http:");
          throw maySpeakTls ? new DaytwoError(`${outage.cause} Check the URL: the server may speak https://.`) : outage;
        }
        if (isKnown && !isTold) onOutage(`${outage.cause} Trying again, for up to ${PATIENCE_MS / 60_000} minutes.`);
        isTold = isKnown;
        await sleep(wait, undefined, { signal });
      }
    }
  }

  #hide(text: string): string {
    return text.replaceAll(this.#token, "(the token)");
  }
}

/** The server that `--server` or DAYTWO_SERVER names, if either does. */
export function serverOf(flags: Pick<GlobalFlags, "server" | "verbose">): Client | undefined {
  const given = serverUrlOf(flags);
  if (given === undefined) return undefined;
  const source = flags.server === undefined ? "DAYTWO_SERVER" : "--server";
  const url = URL.parse(given);
  // It is not quoted, since it may hold a secret.
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new DaytwoError(
      `${source} is no server's URL. Give one such as https://daytwo.example.com, with no password or query.`,
    );
  }
  const base = url.origin + url.pathname.replace(/(\/api\/v1)?\/*$/, "");
  const token = process.env.DAYTWO_TOKEN?.trim();
  if (!token) {
    throw new DaytwoError(
      `${source} names the server ${base}, which needs a token. Set DAYTWO_TOKEN to one from \`daytwo token create\`.`,
    );
  }
  if (!/^[!-~]{16,}$/.test(token)) {
    throw new DaytwoError(
      "DAYTWO_TOKEN is too short for a token, or has spaces or other characters that none has. Set it again.",
    );
  }
  if (!isSecureUrl(base)) warn(`The token goes to ${base} in the clear. Use https://.`);
  return new Client(base, token, flags.verbose);
}

/** For a command that does nothing without one. */
export function requireServer(flags: Pick<GlobalFlags, "server" | "verbose">): Client {
  const client = serverOf(flags);
  if (client) return client;
  throw new DaytwoError("This command needs a server. Set DAYTWO_SERVER and DAYTWO_TOKEN, or give --server.");
}
