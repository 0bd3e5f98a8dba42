import { readFile } from "node:fs/promises";
import { Agent } from "node:https";
import { isIPv6 } from "node:net";
import { join } from "node:path";
import { DaytwoError, messageOf } from "../model/errors.ts";
import { KubeClient } from "./client.ts";

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** The cluster that this program runs in, as its service account. Undefined outside a pod. */
export function kubeFromWithin(env: NodeJS.ProcessEnv, folder = SERVICE_ACCOUNT): KubeClient | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = "443" } = env;
  if (!host) return undefined;
  const agent = new Agent({ keepAlive: true });
  const read = (name: string): Promise<string> =>
    readFile(join(folder, name), "utf8").catch((error: unknown) => {
      throw new DaytwoError(
        `The pod has no service account to sign in with (${messageOf(error)}). Set automountServiceAccountToken, or give --kubeconfig.`,
      );
    });
  // The token is read at each sign-in, since the kubelet replaces it before it expires.
  return new KubeClient(async () => ({
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    options: { agent, ca: await read("ca.crt"), headers: { authorization: `Bearer ${(await read("token")).trim()}` } },
  }));
}
