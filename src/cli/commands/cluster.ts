import { clusterSchema, discoveredSchema } from "../../api/clusters.ts";
import { DaytwoError } from "../../model/errors.ts";
import { plural } from "../../model/words.ts";
import type { GlobalFlags } from "../flags.ts";
import { EXIT, printResult } from "../output.ts";
import { requireServer, segment } from "../remote/client.ts";
import { renderClusters } from "../render/access.ts";

interface Flags extends GlobalFlags {
  readonly all?: boolean;
  readonly credentials?: string;
  readonly project?: string;
}

export async function registerCommand(name: string | undefined, flags: Flags): Promise<number> {
  const { output, all, region, account, credentials, project } = flags;
  if (!name === !all) throw new DaytwoError("Name one cluster, or give --all for every one in the region.");
  const client = requireServer(flags);
  const body = { name, region, account, credentials, project };
  if (all) {
    const found = await client.post("discoveries", discoveredSchema, { body });
    const render = ({ registered }: typeof found): string =>
      [`Registered ${plural(registered.length, "new cluster")}.`, ...registered.map((arn) => `  ${arn}`)].join("\n");
    await printResult(output, found, render);
  } else {
    await printResult(
      output,
      await client.post("clusters", clusterSchema, { body }),
      ({ arn }) => `Registered ${arn}.`,
    );
  }
  return EXIT.done;
}

export async function listCommand(_: undefined, flags: Flags): Promise<number> {
  const { output, region, account, project } = flags;
  const clusters = await requireServer(flags).all("clusters", clusterSchema, { region, account, project });
  await printResult(output, clusters, (all, colors) => renderClusters(all, colors, flags));
  return EXIT.done;
}

export async function deregisterCommand(cluster: string, flags: GlobalFlags): Promise<number> {
  const { output, region, account } = flags;
  const path = `clusters/${segment(cluster)}`;
  const gone = await requireServer(flags).send("DELETE", path, clusterSchema, { query: { region, account } });
  await printResult(output, gone, ({ arn }) => `Deregistered ${arn}. Nothing has changed in AWS.`);
  return EXIT.done;
}
