import type { SecureContextOptions, TLSSocket } from "node:tls";
import fastify from "fastify";
import { z } from "zod";
import { timeOf } from "../conditions.ts";
import { keyOf, type Pod } from "../pod.ts";
import type { Provider } from "../provider.ts";
import { keepDoing, type Runtime } from "../runtime.ts";
import { refusal, serve } from "../serving.ts";
import { admit } from "./callers.ts";

export interface KubeletApi {
  readonly nodeName: string;
  readonly host: string;
  readonly port: number;
  readonly provider: Provider;
  /** As Kubernetes has them. The provider's own copies hold the values of Secrets. */
  pods(): Pod[];
  credentials(): Promise<SecureContextOptions>;
}

const UNSUPPORTED = ["exec", "attach", "run", "portForward", "stats", "metrics", "logs"];
const CENTURY_SECONDS = 100 * 365 * 86_400;

const count = z.coerce.number().int().min(0);
const logPath = z.object({ namespace: z.string(), name: z.string(), container: z.string() });
const logQuery = z.object({
  tailLines: count.optional(),
  limitBytes: count.min(1).optional(),
  sinceSeconds: count.min(1).max(CENTURY_SECONDS).optional(),
  sinceTime: z.iso.datetime({ offset: true }).optional(),
  previous: z.stringbool().default(false),
});

const listOf = (items: readonly Pod[]): object => ({ apiVersion: "v1", kind: "PodList", metadata: {}, items });

/** Serves the kubelet's API until the program stops, and gives the port. */
export async function serveKubeletApi(runtime: Runtime, api: KubeletApi): Promise<number> {
  const { nodeName, provider, pods, credentials } = api;
  const app = fastify({
    // A caller without a good certificate is let in far enough to be told so.
    https: { ...(await credentials()), requestCert: true, rejectUnauthorized: false },
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 253 },
    forceCloseConnections: true,
  });
  app.addHook("onRequest", ({ socket, method, routeOptions }) =>
    admit(runtime.kube, nodeName, { socket: socket as TLSSocket, method, route: routeOptions.url ?? "" }),
  );

  app.get("/healthz", async () => "ok");
  app.get("/pods", async () => listOf(pods()));
  app.get("/runningpods", async () => listOf(pods().filter(({ status }) => status?.phase === "Running")));
  app.get("/containerLogs/:namespace/:name/:container", async ({ params, query }, reply) => {
    const wanted = logPath.parse(params);
    const { tailLines: tail, limitBytes, sinceSeconds, sinceTime, previous } = logQuery.parse(query);
    const pod = pods().find(({ metadata }) => keyOf(metadata) === keyOf(wanted));
    if (!pod?.spec.containers.some(({ name }) => name === wanted.container)) {
      throw refusal(404, "This node has no such pod, or the pod no such container.");
    }
    if (previous) throw refusal(501, "A virtual node keeps no log of a previous container.");
    const since = sinceSeconds ? timeOf(runtime.clock.now() - 1000 * sinceSeconds) : sinceTime;
    const text = tail === 0 ? "" : await provider.getContainerLogs({ ...wanted, tail, since });
    return reply.type("text/plain").send(Buffer.from(text).subarray(0, limitBytes));
  });
  for (const name of UNSUPPORTED) {
    const refuse = (): Promise<never> => Promise.reject(refusal(501, `A virtual node does not support ${name}.`));
    for (const path of [`/${name}`, `/${name}/*`]) app.all(path, refuse);
  }

  const port = await serve(app, runtime, api.host, api.port);
  void keepDoing(runtime, "read the certificates again", runtime.resyncMs, async () =>
    app.server.setSecureContext(await credentials()),
  );
  return port;
}
