import { setTimeout } from "node:timers/promises";
import { type FileState, newSyncSchema, type SyncDetails, syncDetailsSchema, syncSchema } from "../../api/syncs.ts";
import { DaytwoError } from "../../model/errors.ts";
import { checked } from "../administer.ts";
import type { GlobalFlags } from "../flags.ts";
import { EXIT, printResult, show } from "../output.ts";
import { type Client, requireServer, segment } from "../remote/client.ts";
import { renderSync, renderSyncs } from "../render/sync.ts";

interface Flags extends GlobalFlags {
  readonly url?: string;
  readonly ref?: string;
  readonly path?: string;
  readonly mode?: string;
  readonly interval?: number;
  readonly driftInterval?: number;
  readonly cluster?: readonly string[];
  readonly prune?: boolean;
  readonly allowReplace?: boolean;
  readonly upgradeNodeGroups?: boolean;
  readonly wait?: boolean;
}

const FLAGS = {
  name: "the name",
  url: "--url",
  ref: "--ref",
  path: "--path",
  interval: "--interval",
  driftInterval: "--drift-interval",
  clusters: "--cluster",
};
const TROUBLED: readonly FileState[] = ["failed", "error", "broken", "duplicate"];
const LONGEST_WAIT_MS = 2000;

function serverFor(flags: Flags): Client {
  if (!flags.region && !flags.account) return requireServer(flags);
  throw new DaytwoError("A sync's files name their own regions and accounts. Leave --region and --account out.");
}

const print = (sync: SyncDetails, flags: Flags): Promise<void> =>
  printResult(flags.output, sync, (data, colors) => renderSync(data, colors, flags));

/** Waits for the plans, and not for the tasksets that they start. */
async function printOnceChecked(client: Client, first: SyncDetails, flags: Flags): Promise<number> {
  let sync = first;
  if (flags.wait) show(process.stderr, sync.name, (name) => `Waiting for the server to check ${name}.`);
  for (let wait = 200; flags.wait && sync.checking; wait = Math.min(1.5 * wait, LONGEST_WAIT_MS)) {
    await setTimeout(wait);
    sync = await client.get(`syncs/${segment(sync.name)}`, syncDetailsSchema);
  }
  await print(sync, flags);
  return flags.wait && (sync.error || TROUBLED.some((state) => sync.states[state])) ? EXIT.failed : EXIT.done;
}

export async function addCommand(name: string, flags: Flags): Promise<number> {
  const { url, ref, path, mode, interval, driftInterval, cluster, prune, allowReplace, upgradeNodeGroups } = flags;
  const given = { name, url, ref, path, mode, interval, driftInterval, prune, allowReplace, upgradeNodeGroups };
  const body = checked(newSyncSchema, { ...given, clusters: cluster }, FLAGS);
  const client = serverFor(flags);
  const added = await client.post("syncs", syncDetailsSchema, { body });
  show(process.stderr, name, (text) => `Added the sync ${text}.`);
  return printOnceChecked(client, added, flags);
}

export async function nowCommand(name: string, flags: Flags): Promise<number> {
  const client = serverFor(flags);
  return printOnceChecked(client, await client.post(`syncs/${segment(name)}/run`, syncDetailsSchema), flags);
}

export async function showCommand(name: string, flags: Flags): Promise<number> {
  await print(await serverFor(flags).get(`syncs/${segment(name)}`, syncDetailsSchema), flags);
  return EXIT.done;
}

export async function listCommand(_: undefined, flags: Flags): Promise<number> {
  const syncs = await serverFor(flags).all("syncs", syncSchema);
  await printResult(flags.output, syncs, (all, colors) => renderSyncs(all, colors, flags));
  return EXIT.done;
}

export async function removeCommand(name: string, flags: Flags): Promise<number> {
  const removed = await serverFor(flags).send("DELETE", `syncs/${segment(name)}`, syncDetailsSchema);
  const rest = "Its held plans are withdrawn, and the tasksets that it has started go on.";
  await printResult(flags.output, removed, (gone) => `Removed the sync ${gone.name}. ${rest}`);
  return EXIT.done;
}
