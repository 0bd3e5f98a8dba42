import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { KubeClient } from "../kube/client.ts";
import { kubeFromWithin } from "../kube/in-cluster.ts";
import { kubeFromKubeconfig } from "../kube/kubeconfig.ts";

/** By a kubeconfig if there is one, and else as the pod that this runs in. */
export async function reachCluster(kubeconfig: string | undefined): Promise<KubeClient> {
  const hasFile = kubeconfig || process.env.KUBECONFIG || existsSync(join(homedir(), ".kube", "config"));
  return (hasFile ? undefined : kubeFromWithin(process.env)) ?? kubeFromKubeconfig({ kubeconfig });
}
