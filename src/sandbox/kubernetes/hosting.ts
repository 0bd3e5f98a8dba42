import { randomUUID } from "node:crypto";
import { DaytwoError } from "../../model/errors.ts";
import type { Cloud } from "../cloud/cloud.ts";
import type { Region } from "../cloud/region.ts";
import { keepNodesInStep, untilNodesJoin } from "../eks/nodes/registration.ts";
import type { Cluster } from "../eks/records.ts";
import type { RequestSummary } from "../server.ts";
import { rightsOf } from "./authorization.ts";
import { loopbackCertificate } from "./certificate.ts";
import { serveKubernetes } from "./endpoint.ts";
import { MemoryApiServer } from "./memory/api-server.ts";
import { ApiClient } from "./real/client.ts";
import { startControlPlane } from "./real/control-plane.ts";
import { startKubelets } from "./real/kubelets.ts";
import { untilSettled } from "./real/settling.ts";
import { type Kubernetes, pause, perform, type Work } from "./work.ts";
import { installWorkloads } from "./workloads/install.ts";

/** Which clusters get a real control plane: none, all, or those with the names, which commas part. */
export type KubernetesChoice = "memory" | "real" | `real:${string}`;

interface Options {
  readonly clusters: readonly { readonly name: string }[];
  readonly kubernetes?: KubernetesChoice;
  readonly workloads?: readonly object[];
  readonly latencyMs?: number;
  readonly onRequest?: (request: RequestSummary) => void;
  readonly hold?: (request: RequestSummary, url: string) => Promise<void>;
}

export interface Hosting {
  /** Starts the Kubernetes of a cluster that is about to be seeded. */
  start(region: string, name: string): Promise<Kubernetes>;
  /** Gives a seeded cluster its Nodes and workloads. */
  populate(region: Region, cluster: Cluster): Promise<void>;
}

/** Takes what must be undone when the sandbox closes. */
export type OnClose = (close: () => unknown) => void;

const MAX_REAL_CLUSTERS = 3;
const TINY_PAGE = 2;
const TICK_MS = 50;
const JOIN_TIMEOUT_MS = 60_000;

function realNames({ clusters, kubernetes = "memory" }: Options): readonly string[] {
  const all = clusters.map(({ name }) => name);
  const names =
    kubernetes === "memory" ? [] : kubernetes === "real" ? all : kubernetes.slice("real:".length).split(",");
  const unknown = names.find((name) => !all.includes(name));
  if (unknown !== undefined) {
    throw new DaytwoError(
      `--kubernetes names the cluster "${unknown}", which no --from file describes. Check the name.`,
    );
  }
  const count = all.filter((name) => names.includes(name)).length;
  if (count > MAX_REAL_CLUSTERS) {
    throw new DaytwoError(
      `A real Kubernetes takes about 500 MB, so the sandbox runs at most ${MAX_REAL_CLUSTERS}, not ${count}. ` +
        "Choose the clusters with --kubernetes real:NAME.",
    );
  }
  return names;
}

export async function hostKubernetes(cloud: Cloud, options: Options, onClose: OnClose): Promise<Hosting> {
  const real = realNames(options);
  const certificate = await loopbackCertificate();
  const token = randomUUID();
  const clusterAt = (region: string, name: string): Cluster | undefined =>
    cloud.regions.find((each) => each.name === region)?.clusters.get(name);

  function catchUp(region: Region, cluster: Cluster): void {
    cloud.timeline.settle();
    keepNodesInStep(cloud, region, cluster);
  }

  const endpoint = await serveKubernetes({
    ...options,
    certificate,
    faults: cloud.faults,
    now: () => cloud.now(),
    rightsOf(region, name, credential) {
      const cluster = clusterAt(region, name);
      return cluster && rightsOf(cluster, cloud.sessions, credential);
    },
    find(region, name) {
      const cluster = clusterAt(region, name);
      if (cluster) catchUp(cloud.region(region), cluster);
      return cluster?.kubernetes;
    },
  });
  onClose(endpoint.close);

  return {
    async start(region, name) {
      const access = { url: endpoint.urlOf(region, name), ca: certificate.cert, token };
      if (real.includes(name)) return { access, ...(await startReal(onClose)) };
      const server = new MemoryApiServer({
        cluster: `${region}/${name}`,
        maxPageSize: options.latencyMs === undefined ? TINY_PAGE : Infinity,
        now: () => cloud.now(),
        minor: () => clusterAt(region, name)?.minor ?? 0,
      });
      return { access, send: (request) => server.send(request) };
    },

    async populate(region, cluster) {
      const { kubernetes } = cluster;
      function* work(): Work {
        if (!(yield* untilNodesJoin(region, cluster, JOIN_TIMEOUT_MS))) {
          throw new DaytwoError(`The nodes of ${cluster.name} did not become Ready. Try again on a less busy machine.`);
        }
        yield* installWorkloads(options.workloads ?? [], kubernetes.upstream ? untilSettled : () => pause(0));
      }
      await perform(work(), kubernetes, (ms, resume) => setTimeout(resume, ms));
      if (!kubernetes.upstream) return;
      // A real cluster lives on between requests, so AWS must keep up with it.
      const ticker = setInterval(() => catchUp(region, cluster), TICK_MS);
      onClose(() => clearInterval(ticker));
    },
  };
}

async function startReal(onClose: OnClose): Promise<Omit<Kubernetes, "access">> {
  const { url, ca, adminToken: token, close } = await startControlPlane();
  onClose(close);
  const upstream = { url, ca, token };
  onClose((await startKubelets(upstream)).close);
  const client = new ApiClient(upstream);
  onClose(() => client.close());
  return { upstream, send: (request) => client.send(request) };
}
