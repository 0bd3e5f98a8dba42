import { Agent } from "node:https";
import { createSecureContext } from "node:tls";
import type { Aws } from "../aws/clients.ts";
import { eksToken } from "../aws/eks-token.ts";
import { given } from "../aws/errors.ts";
import { type Kube, KubeClient } from "../kube/client.ts";
import type { Clock } from "../model/clock.ts";
import type { FoundCluster } from "./find-cluster.ts";

/** An idle connection is closed before a load balancer on the way can drop it unseen. */
const IDLE_MS = 30_000;

/** The Kubernetes of this very cluster, by what EKS says of it. No kubeconfig has a say. */
export function kubeOf(
  aws: Aws,
  { identity, described }: FoundCluster,
  clock: Clock,
  signal?: AbortSignal,
  listsAtOnce?: number,
): Kube {
  let agent: Agent | undefined;
  return new KubeClient(
    async (wasRefused) => {
      if (wasRefused) await aws.keys.replace();
      const server = given(described.endpoint, "the cluster's Kubernetes endpoint");
      const ca = Buffer.from(given(described.certificateAuthority?.data, "the cluster's certificate"), "base64");
      // Given only the certificate, Node would parse it again for each connection.
      agent ??= new Agent({ secureContext: createSecureContext({ ca }), keepAlive: true, timeout: IDLE_MS });
      return {
        server,
        options: { agent, signal, headers: { authorization: `Bearer ${await eksToken(aws, identity.name)}` } },
      };
    },
    clock,
    listsAtOnce,
  );
}
