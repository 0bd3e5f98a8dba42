import { z } from "zod";
import type { ApiRequest } from "./api.ts";

/** What a request asks for, in the words of Kubernetes's audit log. */
export interface Target {
  readonly verb: string;
  readonly pathname: string;
  readonly query: URLSearchParams;
  readonly dryRun: boolean;
  readonly apiVersion?: string;
  readonly namespace?: string;
  /** Missing for discovery and the like. */
  readonly resource?: string;
  readonly name?: string;
  readonly subresource?: string;
}

const RESOURCE_PATH =
  /^\/(?:api\/(v1)|apis\/([^/]+\/[^/]+))(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+)(?:\/(.+))?)?$/;
const WRITING_VERBS: Readonly<Record<string, string>> = { POST: "create", PUT: "update" };

const dry = z.object({ dryRun: z.array(z.string()).min(1) });
const dryBody = z.union([dry, z.object({ deleteOptions: dry })]);

export function targetOf({ method, path, body }: ApiRequest): Target {
  const { pathname: written, searchParams: query } = new URL(`https://127.0.0.1${path}`);
  const pathname = written.replace(/(?<=.)\/$/, "");
  const [, core, grouped, namespace, resource, name, subresource] = RESOURCE_PATH.exec(pathname) ?? [];
  const lists = method === "GET" && resource !== undefined && name === undefined;
  const watches = lists && ["true", "1"].includes(query.get("watch") ?? "");
  const verb = watches ? "watch" : lists ? "list" : (WRITING_VERBS[method] ?? method.toLowerCase());
  const dryRun =
    query.has("dryRun") || ((verb === "delete" || subresource === "eviction") && dryBody.safeParse(body).success);
  return { verb, pathname, query, dryRun, apiVersion: core ?? grouped, namespace, resource, name, subresource };
}

/** Such as `list pods`, `create pods/eviction` or `get /version`. */
export const actionOf = ({ verb, pathname, resource, subresource }: Target): string =>
  `${verb} ${resource ?? pathname}${subresource ? `/${subresource}` : ""}`;

/** A review is a question that is sent as a creation. */
export const isMutating = ({ verb, dryRun, resource }: Target): boolean =>
  !["get", "list", "watch", "head"].includes(verb) && !dryRun && !resource?.endsWith("reviews");
