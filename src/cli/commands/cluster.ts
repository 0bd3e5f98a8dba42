import { type ClusterReply, clusterSchema, discoveredSchema, discovery } from "../../api/clusters.ts";
import { DaytwoError } from "../../model/errors.ts";
import { plural } from "../../model/words.ts";
import type { Call } from "../../service/service.ts";
import { ALL, administer, checked } from "../administer.ts";
import type { GlobalFlags } from "../flags.ts";
import { EXIT, printResult } from "../output.ts";
import { type Client, segment } from "../remote/client.ts";
import { renderClusters } from "../render/access.ts";

interface Flags extends GlobalFlags {
  readonly all?: boolean;
  readonly credentials?: string;
  readonly project?: string;
}

const FLAGS = { region: "--region", credentials: "--credentials", project: "--project" };

type Registry = typeof import("../../service/clusters.ts");

const inRegistry = <T>(
  flags: GlobalFlags,
  onServer: (client: Client) => Promise<T>,
  here: (registry: Registry, call: Call) => Promise<T>,
): Promise<T> =>
  administer(flags, {
    onServer,
    async inDatabase(context) {
      const { localCall } = await import("../local/call.ts");
      return here(await import("../../service/clusters.ts"), await localCall(context, flags));
    },
  });

export async function registerCommand(name: string | undefined, flags: Flags): Promise<number> {
  const { output, all, region, account, credentials, project } = flags;
  if (!name === !all) throw new DaytwoError("Name one cluster, or give --all for every one in the region.");
  const body = checked(discovery, { region, account, credentials, project }, FLAGS);
  if (name) {
    const added = await inRegistry<ClusterReply>(
      flags,
      (client) => client.post("clusters", clusterSchema, { body: { name, ...body } }),
      ({ register }, call) => register(call, name, body),
    );
    await printResult(output, added, ({ arn }) => `Registered ${arn}.`);
    return EXIT.done;
  }
  const found = await inRegistry(
    flags,
    (client) => client.post("discoveries", discoveredSchema, { body }),
    async ({ discover }, call) => ({ registered: await discover(call, body) }),
  );
  await printResult(output, found, ({ registered }) =>
    [`Registered ${plural(registered.length, "new cluster")}.`, ...registered.map((arn) => `  ${arn}`)].join("\n"),
  );
  return EXIT.done;
}

export async function listCommand(_: undefined, flags: Flags): Promise<number> {
  const { output, region, account, project } = flags;
  const filter = checked(discovery, { region, account, project }, FLAGS);
  const clusters = await inRegistry<readonly ClusterReply[]>(
    flags,
    (client) => client.all("clusters", clusterSchema, filter),
    async ({ listClusters }, call) => (await listClusters(call, { ...filter, ...ALL })).items,
  );
  await printResult(output, clusters, (all, colors) => renderClusters(all, colors, flags));
  return EXIT.done;
}

export async function deregisterCommand(cluster: string, flags: GlobalFlags): Promise<number> {
  const { output, region, account } = flags;
  const gone = await inRegistry<ClusterReply>(
    flags,
    (client) => client.send("DELETE", `clusters/${segment(cluster)}`, clusterSchema, { query: { region, account } }),
    ({ deregister }, call) => deregister(call, cluster),
  );
  await printResult(output, gone, ({ arn }) => `Deregistered ${arn}. Nothing has changed in AWS.`);
  return EXIT.done;
}
