import { DescribeLaunchTemplateVersionsCommand, type LaunchTemplateVersion } from "@aws-sdk/client-ec2";
import { unlessMissing } from "../model/trouble.ts";
import type { Aws } from "./clients.ts";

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
