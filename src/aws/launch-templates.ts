import { gunzipSync } from "node:zlib";
import {
  DescribeLaunchTemplateVersionsCommand,
  type LaunchTemplate,
  type LaunchTemplateVersion,
  paginateDescribeLaunchTemplates,
} from "@aws-sdk/client-ec2";
import { unlessMissing } from "../model/trouble.ts";
import type { Aws } from "./clients.ts";
import { collect, inBatches } from "./paging.ts";

/** Undefined if there is no such template or version, as when it was deleted under a running group. */
export async function templateVersion(
  { ec2 }: Aws,
  id: string | undefined,
  version = "$Default",
): Promise<LaunchTemplateVersion | undefined> {
  if (!id) return undefined;
  const command = new DescribeLaunchTemplateVersionsCommand({ LaunchTemplateId: id, Versions: [version] });
  return (await unlessMissing(ec2.send(command)))?.LaunchTemplateVersions?.[0];
}

/** An id that does not exist takes the others of its call with it, so only for a single id does none mean gone. */
export function describeTemplates({ ec2: client }: Aws, ids: readonly string[]): Promise<LaunchTemplate[]> {
  return inBatches(ids, 100, (LaunchTemplateIds) =>
    unlessMissing(
      collect(paginateDescribeLaunchTemplates({ client }, { LaunchTemplateIds }), (page) => page.LaunchTemplates),
    ),
  );
}

export const MAX_USER_DATA_BYTES = 16 * 1024;

/** User data comes in base64. cloud-init takes gzip too, and eksctl uses that for Amazon Linux 2. */
export function userDataText(userData = ""): string {
  const bytes = Buffer.from(userData, "base64");
  return (bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes) : bytes).toString();
}
