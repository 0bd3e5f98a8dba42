import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { parseTargetCondition } from "./condition.ts";
import { type Content, checkedContent } from "./manifest.ts";
import { systemQueries } from "./query.ts";
import type { Rollout } from "./rollout.ts";
import { checked, HubError, invalid } from "./wire.ts";

interface Metrics {
  readonly results: Record<string, number>;
  readonly queries: Record<string, string>;
}

export interface Configuration {
  readonly id: string;
  readonly schemaVersion: string | null;
  readonly labels: Record<string, string>;
  readonly content: Content;
  readonly targetCondition: string;
  readonly priority: number;
  readonly createdTimeUtc: string;
  readonly lastUpdatedTimeUtc: string;
  readonly systemMetrics: Metrics;
  readonly metrics: Metrics;
  readonly etag: string;
}

type Stored = Omit<Configuration, "systemMetrics">;

const labelName = z.string().regex(/^[\w\-:+%*?!(),=@;']{1,128}$/);
const labelValue = z.string().regex(/^[\w\-:+%*?!(),=@;'.#$]{0,128}$/);

const requestSchema = z.object({
  id: z.string().regex(/^[a-z0-9\-+%_*!']{1,128}$/, "must be up to 128 lower-case letters, digits and -+%_*!'"),
  schemaVersion: z.string().nullable().default(null),
  labels: z.record(labelName, labelValue).nullish(),
  content: z.unknown().optional(),
  targetCondition: z.string().default(""),
  priority: z.int32().min(0).default(0),
  metrics: z.object({ queries: z.record(z.string(), z.string()).optional() }).nullish(),
});

/** The hub's automatic deployments, as its REST API reads and writes them. */
export class Configurations {
  readonly #rollout: Rollout;
  readonly #limit: number;
  readonly #stored = new Map<string, Stored>();
  #writes = 0;

  constructor(rollout: Rollout, limit: number) {
    this.#rollout = rollout;
    this.#limit = limit;
  }

  list(): Configuration[] {
    return [...this.#stored.keys()].map((id) => this.get(id));
  }

  get(id: string): Configuration {
    const stored = this.#matching(id, undefined);
    const queries = {
      targetedCount: `select deviceId from devices where capabilities.iotEdge = true and (${stored.targetCondition})`,
      ...systemQueries(id),
    };
    return structuredClone({ ...stored, systemMetrics: { results: this.#rollout.countsOf(id), queries } });
  }

  /** Without `ifMatch` it only creates, and with it only updates. */
  put(id: string, body: unknown, ifMatch: string | undefined, now: number): Configuration {
    const { labels, content, metrics, ...request } = checked(requestSchema, body);
    if (request.id !== id) throw invalid(`The id in the body, ${request.id}, is not the one in the path, ${id}.`);
    const targets = parseTargetCondition(request.targetCondition);
    const old = ifMatch === undefined ? undefined : this.#matching(id, ifMatch);
    if (old && content && !isDeepStrictEqual(content, old.content)) {
      throw invalid(`The content of configuration '${id}' cannot be updated.`);
    }
    const time = new Date(now).toISOString();
    const stored = {
      ...request,
      labels: labels ?? {},
      content: old?.content ?? checkedContent(content),
      createdTimeUtc: old?.createdTimeUtc ?? time,
      lastUpdatedTimeUtc: time,
      metrics: { results: {}, queries: metrics?.queries ?? {} },
      etag: btoa(String(++this.#writes)),
    };
    if (!old) this.#checkRoomFor(id);
    this.#stored.set(id, stored);
    this.#rollout.deploy(stored, { targets, priority: stored.priority });
    return this.get(id);
  }

  delete(id: string, ifMatch: string | undefined): void {
    this.#matching(id, ifMatch);
    this.#stored.delete(id);
    this.#rollout.withdraw(id);
  }

  #matching(id: string, ifMatch: string | undefined): Stored {
    const stored = this.#stored.get(id);
    if (!stored) throw new HubError(404, "ConfigurationNotFound", `The hub has no configuration '${id}'.`);
    if (ifMatch !== undefined && !["*", '"*"', `"${stored.etag}"`].includes(ifMatch)) {
      throw new HubError(412, "PreconditionFailed", `If-Match is not the quoted ETag of configuration '${id}'.`);
    }
    return stored;
  }

  #checkRoomFor(id: string): void {
    if (this.#stored.has(id)) {
      throw new HubError(409, "ConfigurationAlreadyExists", `The hub already has a configuration '${id}'.`);
    }
    if (this.#stored.size >= this.#limit) {
      throw new HubError(413, "ConfigurationCountLimitExceeded", "RequestEntityTooLarge");
    }
  }
}
