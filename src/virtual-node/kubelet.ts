import { hasTrouble } from "../model/trouble.ts";
import { credentialsFrom, type TlsFiles } from "./api/credentials.ts";
import { serveKubeletApi } from "./api/server.ts";
import { NodeKeeper } from "./node/keeper.ts";
import type { NodeSettings } from "./node/shape.ts";
import { PodWorkers } from "./pods/workers.ts";
import type { Provider } from "./provider.ts";
import { type Runtime, rest } from "./runtime.ts";
import { serviceLinksIn } from "./service-links.ts";

export interface KubeletSettings extends NodeSettings {
  /** Empty for all. */
  readonly namespace: string;
  /** The address to listen on. */
  readonly host: string;
  readonly workers: number;
  readonly tls: TlsFiles;
}

/** An API server that is away is waited for. Any other failure needs a person. */
async function register(runtime: Runtime, keeper: NodeKeeper): Promise<void> {
  for (;;) {
    runtime.signal.throwIfAborted();
    try {
      return await keeper.reconcile();
    } catch (error) {
      if (!hasTrouble(error, "transient", "busy")) throw error;
      runtime.log.warn(`Cannot register the node yet: ${error.message}`);
    }
    await rest(runtime, runtime.resyncMs / 30);
  }
}

/**
 * Resolves with its port once the node is registered and its pods are listed, and runs until the runtime's signal.
 * Stopping leaves the node and its pods as they are.
 */
export async function startKubelet(runtime: Runtime, provider: Provider, settings: KubeletSettings): Promise<number> {
  const { nodeName, namespace, host } = settings;
  const means = { ...runtime, provider, nodeName, links: serviceLinksIn(runtime.kube) };
  const workers = new PodWorkers(means, namespace, settings.workers);
  const credentials = await credentialsFrom(runtime.kube, settings.tls, settings);
  const pods = workers.pods.bind(workers);
  const port = await serveKubeletApi(runtime, { nodeName, host, port: settings.port, provider, pods, credentials });
  const keeper = new NodeKeeper(runtime, provider, { ...settings, port });
  // No pod is touched until the node has proved to be a virtual one.
  await register(runtime, keeper);
  keeper.keep();
  await workers.start();
  return port;
}
