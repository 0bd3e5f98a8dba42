import { once, setMaxListeners } from "node:events";
import type { Logger } from "pino";
import { untilAborted } from "../../model/abort.ts";
import { systemClock } from "../../model/clock.ts";
import { DaytwoError } from "../../model/errors.ts";
import { reachCluster } from "../../virtual-node/cluster.ts";
import { EdgeProvider } from "../../virtual-node/iotedge/provider.ts";
import { edgeSettingsOf } from "../../virtual-node/iotedge/settings.ts";
import { startKubelet } from "../../virtual-node/kubelet.ts";
import type { Runtime } from "../../virtual-node/runtime.ts";
import { type KubeletFlags, kubeletSettingsOf } from "../../virtual-node/settings.ts";
import { endpointOf, webProvider } from "../../virtual-node/web/client.ts";
import { serveProvider } from "../../virtual-node/web/server.ts";
import type { GlobalFlags } from "../flags.ts";
import { logOf } from "../log.ts";
import { EXIT, printResult } from "../output.ts";
import { interruptibly } from "../signals.ts";

interface Flags extends GlobalFlags {
  readonly kubeconfig?: string;
  readonly fullResyncPeriod: number;
  readonly logLevel?: string;
}

/** A signal is the usual way for these commands to end, even before they have started. */
function runUntilStopped(flags: Flags, log: Logger, start: (runtime: Runtime) => Promise<void>): Promise<number> {
  return interruptibly(async (signal) => {
    setMaxListeners(0, signal);
    const kube = await reachCluster(flags.kubeconfig);
    const runtime = { kube, clock: systemClock, log, signal, resyncMs: flags.fullResyncPeriod };
    await untilAborted(signal, () => start(runtime)).catch((error: unknown) => signal.aborted || Promise.reject(error));
    if (!signal.aborted) await once(signal, "abort");
    log.info("Shutting down. The pods run on.");
    return EXIT.done;
  });
}

export function virtualKubeletCommand(
  _: undefined,
  flags: Flags & KubeletFlags & { startupTimeout?: number; ignored: ReadonlySet<string> },
): Promise<number> {
  const log = logOf(flags);
  const warn = (message: string): void => log.warn(message);
  const settings = kubeletSettingsOf(flags, process.env, warn);
  const backend =
    flags.provider === "web" ? endpointOf(process.env.WEB_ENDPOINT_URL, warn) : edgeSettingsOf(process.env);
  for (const name of flags.ignored) warn(`--${name} does nothing. Leave it out.`);

  return runUntilStopped(flags, log, async (runtime) => {
    const provider = backend instanceof URL ? webProvider(backend) : new EdgeProvider(runtime, backend);
    const timeout = flags.startupTimeout ? AbortSignal.timeout(flags.startupTimeout) : undefined;
    const port = await untilAborted(timeout, () => startKubelet(runtime, provider, settings)).catch(
      (error: unknown) => {
        if (error !== timeout?.reason) throw error;
        throw new DaytwoError(
          "The kubelet did not start within --startup-timeout. The log above says what it waited for.",
        );
      },
    );
    const started = { node: settings.nodeName, port };
    await printResult(
      flags.output,
      started,
      ({ node }) => `The node ${node} is registered. Its API is on port ${port}.`,
    );
  });
}

export function edgeProviderCommand(_: undefined, flags: Flags & { port: number }): Promise<number> {
  const settings = edgeSettingsOf(process.env);
  return runUntilStopped(flags, logOf(flags), async (runtime) => {
    const port = await serveProvider(runtime, new EdgeProvider(runtime, settings), flags.port);
    await printResult(flags.output, { url: `http://127.0.0.1:${port}` }, ({ url }) => `Serving at ${url}`);
  });
}
