import { type FileHandle, open } from "node:fs/promises";
import type { Aws } from "../aws/clients.ts";
import type { Kube } from "../kube/client.ts";
import { type KubeconfigChoice, kubeFromKubeconfig } from "../kube/kubeconfig.ts";
import { DaytwoError } from "../model/errors.ts";
import type { Insistence } from "../model/gate.ts";
import type { CloudFacts, Snapshot } from "../model/snapshot.ts";
import { observeCloudFacts } from "../observe/cloud-facts.ts";
import { observeCluster } from "../observe/cluster.ts";
import type { FoundCluster } from "../observe/find-cluster.ts";
import type { Header } from "../observe/snapshot-file/contents.ts";
import { readSnapshot } from "../observe/snapshot-file/read.ts";
import type { ObjectSink } from "../observe/workloads/collector.ts";
import { listInto, workloadsOrWhyNot } from "../observe/workloads/live.ts";
import { inputName, whyUnreadable } from "../spec/input.ts";
import type { ClusterName, Context } from "./context.ts";

/** An EKS cluster by its name, or any cluster by a kubeconfig. */
export type SnapshotSource = { readonly cluster: string } | KubeconfigChoice;

const CHUNK_BYTES = 2 ** 20;

/** Two buffers take turns. With a stream's fresh ones, gigabytes of them keep the garbage collector busy. */
async function* chunksOf(path: string): AsyncGenerator<Buffer> {
  let file: FileHandle | undefined;
  try {
    if (path === "-") return yield* process.stdin;
    file = await open(path);
    let [space, spare] = [Buffer.alloc(CHUNK_BYTES), Buffer.alloc(CHUNK_BYTES)];
    for (let read = await file.read(space); read.bytesRead > 0; [space, spare] = [spare, space]) {
      const next = file.read(spare);
      // If it fails before it is awaited, that must not count as unhandled.
      next.catch(() => undefined);
      yield space.subarray(0, read.bytesRead);
      read = await next;
    }
  } catch (error) {
    throw new DaytwoError(whyUnreadable(error));
  } finally {
    await file?.close();
  }
}

/** Reads daytwo's own file or kubectl's output. `-` is standard input. */
export async function loadSnapshot(path: string): Promise<Snapshot> {
  const chunks = chunksOf(path);
  try {
    return await readSnapshot(inputName(path), chunks);
  } finally {
    await chunks.return(undefined);
  }
}

const factsOf = async (aws: Aws, found: FoundCluster): Promise<CloudFacts> =>
  observeCloudFacts(aws, await observeCluster(aws, found), []);

async function observeInto(sink: ObjectSink, context: Context, source: SnapshotSource): Promise<Header> {
  const takenAt = new Date().toISOString();
  if (!("cluster" in source)) return { takenAt, unread: await listInto(sink, await kubeFromKubeconfig(source)) };
  const { aws, kube, ...found } = await context.reach({ name: source.cluster });
  const [cloud, unread] = await Promise.all([factsOf(aws, found), listInto(sink, kube)]);
  return { cluster: found.identity, takenAt, cloud, unread };
}

/** An EKS cluster as it is now. */
export async function snapshotOf(context: Context, cluster: ClusterName, insists?: Insistence): Promise<Snapshot> {
  const { aws, kube, ...found } = await context.reach(cluster);
  return observeSnapshot(aws, kube, found, insists);
}

export async function observeSnapshot(
  aws: Aws,
  kube: Kube,
  found: FoundCluster,
  insists?: Insistence,
): Promise<Snapshot> {
  const [cloud, workloads] = await Promise.all([factsOf(aws, found), workloadsOrWhyNot(kube, insists)]);
  return { cluster: found.identity, takenAt: new Date().toISOString(), cloud, workloads };
}

export async function takeSnapshot(context: Context, source: SnapshotSource): Promise<Snapshot> {
  if ("cluster" in source) return snapshotOf(context, { name: source.cluster });
  return { takenAt: new Date().toISOString(), workloads: await workloadsOrWhyNot(await kubeFromKubeconfig(source)) };
}

/** The text of a snapshot file in pieces, and what it had to leave out. */
export async function snapshotFile(
  context: Context,
  source: SnapshotSource,
  format: "json" | "yaml",
): Promise<{ pieces: string[]; unread: Snapshot["workloads"]["unread"] }> {
  const writer = new (await import("../observe/snapshot-file/write.ts")).SnapshotWriter();
  const header = await observeInto(writer, context, source);
  return { pieces: writer.text(header, format), unread: header.unread ?? [] };
}
