import { forgetRevision, revisionsOf } from "../../kube/helm/revisions.ts";
import { readInventory } from "../../kube/inventory.ts";
import type { BundledAddon } from "../../model/blueprint/definition.ts";
import { isRelease, type Ref, releaseOf } from "../../model/blueprint/inventory.ts";
import { some } from "../../model/words.ts";
import { hasEnded, MAX_RUN_MS } from "../blueprint/helm.ts";
import { type SyncInput, unpack } from "../blueprint/input.ts";
import { staleTags } from "../blueprint/recording.ts";
import type { SyncMemo } from "../blueprint/session.ts";
import { releaseSyncLease } from "../blueprint/sync.ts";
import { record } from "../cluster/records.ts";
import { describeCluster } from "../cluster/state.ts";
import type { ReapContext, Reaping } from "../framework/reaping.ts";

type Context = ReapContext<SyncInput, SyncMemo>;

/** It never probes, since nothing would bar helm. What is installed stays, for the next sync to carry on from. */
export async function reapSync(context: Context): Promise<Reaping> {
  const { input, memo } = context;
  const { tags = {} } = await describeCluster(context);
  const stale = staleTags(tags, input.tags);
  // One call records the blueprint, and blanks the tags that a second removes.
  if (Object.entries(input.tags).every(([key, value]) => tags[key] === value) && stale.every((key) => !tags[key])) {
    await record(context, {}, stale);
    await releaseSyncLease(context);
    return { status: "succeeded", found: "The cluster's tags record the blueprint as planned." };
  }
  if (!input.sync) return { status: "reaped", found: "The blueprint's name had not been recorded." };
  if (memo.done === undefined) return { status: "reaped", found: "It had not begun on any add-on." };

  const addons = unpack(input.sync.bundle);
  const names = addons.map(({ name }) => name);
  const [done, [current, ...later]] = [names.slice(0, memo.done), names.slice(memo.done)];
  const sentences = [
    done.length > 0 ? `Installed and healthy: ${some(done, 10)}.` : [],
    current
      ? `${current} was ${memo.applied ? "applied, but not yet seen healthy" : "next, and may be partly applied"}.`
      : "What the blueprint drops may not all be removed.",
    later.length > 0 ? `Not begun: ${some(later, 10)}.` : [],
    await settleReleases(context, addons[memo.done]),
    "The next apply carries on from there.",
  ];
  return { status: "reaped", found: sentences.flat().join(" ") };
}

/** A helm that died leaves its revision pending, which bars every later helm. Says which ones stay so. */
async function settleReleases(context: Context, addon: BundledAddon | undefined): Promise<string[]> {
  const { kube, memo, now, startedAt } = context;
  const dropped = async (): Promise<Ref[]> => (await readInventory(kube)).items.filter(isRelease);
  const left: string[] = [];
  for (const release of addon ? (addon.chart ? [releaseOf(addon)] : []) : await dropped()) {
    const [last] = await revisionsOf(kube, release);
    if (!last || !/^(pending-|uninstalling)/.test(last.status)) continue;
    const subject = `Helm release ${release.namespace}/${release.name}`;
    // Kubernetes keeps times in whole seconds.
    const isOurs = !!addon && memo.helm && last.status.startsWith("pending-") && last.createdAt > startedAt - 1000;
    const isAbandoned = now - last.createdAt > Math.max(MAX_RUN_MS, addon?.timeoutMs ?? 0);
    if (isOurs && memo.helm && (hasEnded(memo.helm) || isAbandoned)) {
      await forgetRevision(kube, last);
      context.report(`Cleared the ${last.status} revision of the ${subject}, so that helm can work on it again.`);
    } else left.push(`The ${subject} is ${last.status}, and the next apply settles it once no helm is at work on it.`);
  }
  return left;
}
