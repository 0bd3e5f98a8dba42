import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer, request } from "node:https";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { Fault, Faults } from "../faults.ts";
import { afterLatency } from "../latency.ts";
import type { RequestSummary } from "../server.ts";
import type { Access } from "./access.ts";
import type { ApiReply } from "./api.ts";
import { EVERYTHING, type Rights, review } from "./authorization.ts";
import type { Certificate } from "./certificate.ts";
import { signerOf } from "./eks-token.ts";
import { noSuchPath, StatusError } from "./status.ts";
import { actionOf, isMutating, type Target, targetOf } from "./target.ts";
import type { Kubernetes } from "./work.ts";

interface Options {
  readonly certificate: Certificate;
  readonly faults: Faults;
  now(): Date;
  readonly latencyMs?: number;
  readonly onRequest?: (request: RequestSummary) => void;
  readonly hold?: (request: RequestSummary, url: string) => Promise<void>;
  /** The Kubernetes of a cluster, brought up to the present. */
  find(region: string, name: string): Kubernetes | undefined;
  /** Undefined if the cluster does not know the identity. */
  rightsOf(region: string, name: string, credential: string): Rights | undefined;
}

const ANYTHING = { verb: "*", resource: "clusterroles" };

export interface Endpoint {
  urlOf(region: string, name: string): string;
  close(): Promise<void>;
}

/** One TLS port in front of every cluster's Kubernetes, of either kind. It signs callers in, logs, and injects faults. */
export async function serveKubernetes({
  certificate,
  faults,
  now,
  latencyMs,
  onRequest,
  hold,
  find,
  rightsOf,
}: Options): Promise<Endpoint> {
  async function respond(incoming: IncomingMessage, outgoing: ServerResponse): Promise<unknown> {
    const { method = "GET", url = "", headers } = incoming;
    const [, region = "", name = "", path = "/"] = /^\/([^/]+)\/([^/?]+)(\/.*)?$/.exec(url) ?? [];
    const bytes = await buffer(incoming);
    const call = { method, path, body: jsonIn(bytes), contentType: headers["content-type"]?.split(";")[0] };
    const target = targetOf(call);
    const summary = { service: "kubernetes", action: actionOf(target), mutating: isMutating(target) };
    onRequest?.(summary);
    const fault = faults.strikeRequest(actionOf(target))?.kind;
    if (hold) await hold(summary, url);
    if (latencyMs) await afterLatency(latencyMs);
    if (fault === "hang") return undefined;
    if (fault === "drop") return outgoing.destroy();

    outgoing.setHeader("date", now().toUTCString());
    const kubernetes = find(region, name);
    if (!kubernetes) throw noSuchPath();
    const { access, upstream } = kubernetes;
    const token = /^Bearer (.+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
    // The SDK signs by the system's clock, whatever the sandbox's says.
    const signer = signerOf(token, Date.now());
    const rights = token === access.token ? EVERYTHING : signer && rightsOf(region, name, signer);
    if (fault === "expired-token" || !(rights || (upstream && token && !signer)))
      throw new StatusError(401, "Unauthorized");
    const isReview = target.resource === "selfsubjectaccessreviews";
    const isForbidden = rights && target.resource && !isReview && !rights(target);
    throwInjectedError(isForbidden ? "deny" : fault, target);
    if (rights && isReview && !(upstream && rights(ANYTHING))) return write(outgoing, review(call.body, rights));

    if (upstream) {
      // A real cluster judges other tokens itself, such as a service account's.
      const response = await forward(incoming, bytes, path, rights ? upstream : { ...upstream, token });
      if (fault === "lose-reply") return [response.destroy(), outgoing.destroy()];
      outgoing.writeHead(response.statusCode ?? 500, response.headers).flushHeaders();
      return pipeline(response, outgoing, () => undefined);
    }
    if (bytes.length > 0 && call.body === undefined) {
      throw new StatusError(call.contentType?.endsWith("json") ? 400 : 415, "the in-memory Kubernetes reads only JSON");
    }
    const reply = await kubernetes.send(call);
    return fault === "lose-reply" ? outgoing.destroy() : write(outgoing, reply);
  }

  const server = createServer({ ...certificate, keepAliveTimeout: 0 }, (incoming, outgoing) => {
    respond(incoming, outgoing).catch((error: unknown) => {
      const refusal = error instanceof StatusError ? error : new StatusError(500, `The sandbox failed: ${error}`);
      if (refusal.reply.status === 429) outgoing.setHeader("retry-after", "1");
      write(outgoing, refusal.reply);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    urlOf: (region, name) => `https://127.0.0.1:${port}/${region}/${name}`,
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}

function jsonIn(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}

function write(outgoing: ServerResponse, { status, body }: ApiReply): void {
  outgoing.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

function throwInjectedError(fault: Fault["kind"] | undefined, { verb, resource, pathname, subresource }: Target): void {
  if (fault === "throttle") throw new StatusError(429, "Too many requests, please try again later.");
  if (fault === "server-error") throw new StatusError(500, "Internal error occurred: etcdserver: request timed out");
  if (fault !== "deny") return;
  const what = resource ? `resource "${resource}${subresource ? `/${subresource}` : ""}"` : `path "${pathname}"`;
  const message = `${resource ?? pathname} is forbidden: User "sandbox" cannot ${verb} ${what}`;
  throw new StatusError(403, message, { details: { kind: resource } });
}

function forward(incoming: IncomingMessage, body: Buffer, path: string, to: Access): Promise<IncomingMessage> {
  const headers = { ...incoming.headers, host: new URL(to.url).host, authorization: `Bearer ${to.token}` };
  return new Promise((resolve, reject) => {
    request(to.url + path, { method: incoming.method, headers, ca: to.ca }, resolve)
      .on("error", reject)
      .end(body);
  });
}
