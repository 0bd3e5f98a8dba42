import pLimit from "p-limit";
import { type Kube, KubeError } from "../../kube/client.ts";
import { SECRETS_REWRITTEN_TAG } from "../../model/records.ts";
import { hasTrouble } from "../../model/trouble.ts";
import { plural, some } from "../../model/words.ts";
import { failed, type Memo, type Move, type TaskContext, waiting } from "../framework/task.ts";
import { record } from "./records.ts";
import { alreadyUpdating, describeCluster } from "./state.ts";

/** Changing it makes the API server store the Secret anew. Even an immutable Secret takes a change of metadata. */
const MARK = "daytwo.io/rewritten-for";
const PAGE_SIZE = "250";
const AT_ONCE = 8;
const MAX_NAMES_KEPT = 20;

export interface RewriteMemo extends Memo {
  /** Where the list goes on. */
  readonly next?: string;
  readonly seen?: number;
  /** The first few that Kubernetes would not take, as `NAMESPACE/NAME`. */
  readonly refused?: readonly string[];
}

interface Metadata {
  readonly namespace: string;
  readonly name: string;
  readonly annotations?: Readonly<Record<string, string>>;
}

interface Page {
  readonly metadata?: { readonly continue?: string };
  readonly items?: readonly { readonly metadata: Metadata }[] | null;
}

/** Writes one page of Secrets again, reading only their metadata. One that has `mark` was done by an earlier run. */
export async function rewriteSecrets(context: TaskContext<unknown, RewriteMemo>, mark: string): Promise<Move> {
  const { kube, memo, remember } = context;
  if (!memo.next) {
    const { status, encryptionConfig } = await describeCluster(context);
    if (status === "UPDATING") return alreadyUpdating;
    if (!encryptionConfig?.length) return failed("The cluster has no key to write its Secrets under. Plan again.");
  }

  const query = new URLSearchParams({ limit: PAGE_SIZE, ...(memo.next && { continue: memo.next }) });
  let page: Page;
  try {
    page = await kube.get<Page>(`/api/v1/secrets?${query}`, "PartialObjectMetadataList");
  } catch (error) {
    if (!(error instanceof KubeError && error.status === 410)) throw error;
    await remember({});
    return waiting("going through the Secrets again, since the place in their list has expired");
  }
  const secrets = (page.items ?? []).map(({ metadata }) => metadata);
  await remember(memo);
  const left = secrets.filter(({ annotations }) => annotations?.[MARK] !== mark);
  const results = await pLimit(AT_ONCE).map(left, (secret) => rewrite(kube, secret, mark));
  if (results.some((names) => names.length === 0)) await context.progress();
  const refused = [...(memo.refused ?? []), ...results.flat()].slice(0, MAX_NAMES_KEPT);
  const seen = (memo.seen ?? 0) + secrets.length;

  const next = page.metadata?.continue;
  if (next) {
    await remember({ next, seen, refused });
    return waiting(`${plural(seen, "Secret")} so far`);
  }
  if (refused.length > 0) {
    const how = `\`kubectl annotate secret --dry-run=server\` shows why: RBAC or an admission webhook, most likely`;
    return failed(
      `Kubernetes did not let these Secrets be written again: ${some(refused, 5)}. ${how}. Then apply again.`,
    );
  }
  await remember(memo);
  await record(context, { [SECRETS_REWRITTEN_TAG]: "true" });
  return { status: "succeeded", detail: `${plural(seen, "Secret")} now under the key` };
}

/** Gives the Secret's name if it is refused. The reason is dropped, since a webhook may quote the data in it. */
async function rewrite(kube: Kube, { namespace, name }: Metadata, mark: string): Promise<string[]> {
  const path = `/api/v1/namespaces/${namespace}/secrets/${name}`;
  try {
    await kube.send("PATCH", path, { metadata: { annotations: { [MARK]: mark } } }, "PartialObjectMetadata");
  } catch (error) {
    if (hasTrouble(error, "denied", "rejected") && !error.inconclusive) return [`${namespace}/${name}`];
    if (!hasTrouble(error, "not-found")) throw error;
  }
  return [];
}
