import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { autoScaling } from "./autoscaling/service.ts";
import type { Cloud } from "./cloud/cloud.ts";
import { cloudFormation } from "./cloudformation/service.ts";
import { ec2 } from "./ec2/service.ts";
import { eks } from "./eks/service.ts";
import { iam } from "./iam/service.ts";
import { kms } from "./kms/service.ts";
import { afterLatency } from "./latency.ts";
import { RateLimit } from "./rate-limit.ts";
import { serviceQuotas } from "./servicequotas/service.ts";
import { ssm } from "./ssm/service.ts";
import { sts } from "./sts/service.ts";
import { answer } from "./wire/answer.ts";
import { AwsError } from "./wire/aws-error.ts";
import { jsonError } from "./wire/json.ts";
import type { Reply, Service } from "./wire/service.ts";

export interface RequestSummary {
  /** The signing name, such as `eks` or `autoscaling`. */
  readonly service: string;
  readonly action: string;
  readonly mutating: boolean;
}

interface ServerOptions {
  readonly port?: number;
  readonly rateLimit?: number;
  readonly latencyMs?: number;
  readonly onRequest?: (request: RequestSummary) => void;
  readonly hold?: (request: RequestSummary, url: string) => Promise<void>;
}

const SERVICES: readonly Service[] = [eks, ec2, autoScaling, cloudFormation, iam, kms, serviceQuotas, ssm, sts];
const CREDENTIAL_SCOPE = /Credential=([^/]*)\/\d{8}\/([^/]+)\/([^/]+)\/aws4_request/;
/** An EKS path with no handler has its method and path for a name. */
const READING_ACTION = /^(Describe|List|Get|GET |AssumeRole$)/;

/** Serves every service on one port. A request's signature is not checked; its scope names the service and region. */
export async function serve(
  cloud: Cloud,
  { port = 0, rateLimit, latencyMs, onRequest, hold }: ServerOptions,
): Promise<{ endpoint: string; close(): Promise<void> }> {
  const rate = rateLimit === undefined ? undefined : new RateLimit(rateLimit);

  async function respond(incoming: IncomingMessage): Promise<Reply | "hang" | "disconnect"> {
    const { method = "GET", url = "/", headers } = incoming;
    const body = await text(incoming);
    const [, keyId = "", region, name] = CREDENTIAL_SCOPE.exec(headers.authorization ?? "") ?? [];
    if (!region) return jsonError(new AwsError(403, "MissingAuthenticationToken", "Missing Authentication Token"));
    const service = SERVICES.find((candidate) => candidate.name === name);
    if (!service) {
      return jsonError(new AwsError(400, "UnknownOperationException", `The sandbox does not implement ${name}`));
    }

    const request = service.decode({ method, url: new URL(url, "http://127.0.0.1"), headers, body });
    const summary = { service: service.name, action: request.action, mutating: !READING_ACTION.test(request.action) };
    onRequest?.(summary);
    const isTooFast = rate?.refuses(service.name, region, cloud.timeline.now());
    const fault = isTooFast ? "throttle" : cloud.faults.strikeRequest(request.action)?.kind;
    if (hold) await hold(summary, url);
    if (latencyMs) await afterLatency(latencyMs);
    if (fault === "hang") return "hang";
    if (fault === "drop") return "disconnect";
    const reply = answer(service, request, {
      cloud,
      region: cloud.region(region),
      session: cloud.sessions.find(keyId),
      tinyPages: latencyMs === undefined,
      fault,
    });
    return fault === "lose-reply" ? "disconnect" : reply;
  }

  // Closing idle connections would race with a client that reuses one, and look like an injected fault.
  const server = createServer({ keepAliveTimeout: 0 }, async (incoming, outgoing) => {
    const reply = await respond(incoming).catch((error: unknown) =>
      jsonError(new AwsError(500, "InternalFailure", `The sandbox failed: ${error}`)),
    );
    if (reply === "disconnect") outgoing.destroy();
    else if (reply !== "hang") {
      // Clients set their clocks by the date, so it comes from the clock that sessions and tokens are judged by.
      const own = { "x-amzn-requestid": randomUUID(), date: new Date().toUTCString() };
      outgoing.writeHead(reply.status, { ...reply.headers, ...own }).end(reply.body);
    }
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  const address = server.address();

  return {
    endpoint: `http://127.0.0.1:${typeof address === "object" ? address?.port : port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
