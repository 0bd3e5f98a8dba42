import { hostname } from "node:os";
import { eksToken } from "../../aws/eks-token.ts";
import { given } from "../../aws/errors.ts";
import { forgetRevision, type Revision, revisionsOf } from "../../kube/helm/revisions.ts";
import { type HelmCall, type HelmResult, runHelm } from "../../kube/helm/run.ts";
import { helmVersion } from "../../kube/helm/version.ts";
import type { Ref } from "../../model/blueprint/inventory.ts";
import { DaytwoError } from "../../model/errors.ts";
import { describeCluster } from "../cluster/state.ts";
import type { Holdup, Session } from "./session.ts";

/** Helm cannot be given a new token while it runs. */
const TOKEN_MS = 15 * 60_000;
export const MAX_RUN_MS = TOKEN_MS - 60_000;
const HEARTBEAT_MS = 5000;

/** Runs helm on this very cluster. It is stopped if the taskset is cancelled or taken over meanwhile. */
export async function helm(
  session: Session,
  call: Omit<HelmCall, "taskset" | "signal" | "started">,
): Promise<HelmResult> {
  const { aws, cluster, taskset } = session;
  const version = await helmVersion();
  if (typeof version === "string") throw new DaytwoError(version);
  const described = await describeCluster(session);
  // A token ends with the keys that have signed it.
  await aws.keys.lasting(TOKEN_MS);
  const access = {
    major: version.major,
    server: given(described.endpoint, "the cluster's Kubernetes endpoint"),
    certificateAuthority: given(described.certificateAuthority?.data, "the cluster's certificate"),
    token: await eksToken(aws, cluster.name),
  };
  // Helm 4 then merges as Helm 3 does, so that either can follow the other.
  const args = version.major > 3 && call.args[0] === "upgrade" ? [...call.args, "--server-side=false"] : call.args;

  const stop = new AbortController();
  const beat = (more = {}): void =>
    void session.note(more).catch((error: unknown) => {
      if (!(error instanceof DaytwoError)) stop.abort(error);
    });
  await session.note();
  const heartbeat = setInterval(beat, HEARTBEAT_MS);
  const late = new DaytwoError("helm had not ended after 14 minutes, so it was stopped. Look at the chart's hooks.");
  const deadline = setTimeout(() => stop.abort(late), MAX_RUN_MS);
  try {
    const started = (pid: number): void => beat({ helm: { host: hostname(), pid } });
    const result = await runHelm(access, { ...call, taskset, args, signal: stop.signal, started });
    stop.signal.throwIfAborted();
    return result;
  } finally {
    clearInterval(heartbeat);
    clearTimeout(deadline);
  }
}

export function hasEnded({ host, pid }: { host: string; pid: number }): boolean {
  try {
    // Signal 0 only asks whether the process is there.
    if (host === hostname()) process.kill(pid, 0);
    return false;
  } catch {
    return true;
  }
}

/**
 * A release's revisions, once no helm is at work on it. A helm that died leaves one pending for ever, and that is
 * cleared: at once if it was this task's own, or else when it is older than helm would have waited.
 */
export async function settledRevisions(
  session: Session,
  release: Ref,
  timeoutMs: number,
): Promise<Revision[] | Holdup> {
  const revisions = await revisionsOf(session.kube, release);
  const [last, ...earlier] = revisions;
  if (!last?.status.startsWith("pending-")) return revisions;
  const { helm: own, since = session.now } = session.memo();
  if (!(own && hasEnded(own)) && session.now - Math.min(last.createdAt, since) < timeoutMs) {
    return { why: `The release is ${last.status}, and another helm may still be at work on it.` };
  }
  await session.note({ since: session.now });
  await forgetRevision(session.kube, last);
  return earlier;
}

const PASSING = [
  /failed calling webhook|another operation/,
  /cluster unreachable|connection (refused|reset|lost)|i\/o timeout|handshake timeout|": (unexpected )?EOF/,
  /etcdserver:|currently unable to handle|[Tt]oo many requests|an error on the server/,
  // The next run has a new token, or the taskset pauses for want of one.
  /: Unauthorized|^Unauthorized|client to provide credentials/,
];

/** What passes by itself, such as a webhook that is not up yet. */
export const isPassing = (said: string): boolean => PASSING.some((pattern) => pattern.test(said));

/** Helm's last words, without the warnings before them. */
export const errorIn = ({ stderr }: HelmResult): string =>
  stderr.slice(Math.max(0, stderr.search(/^Error: /m))).replace(/^Error: /, "");
