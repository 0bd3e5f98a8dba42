import { GetInstanceProfileCommand, type InstanceProfile } from "@aws-sdk/client-iam";
import { unlessMissing } from "../model/trouble.ts";
import type { Aws } from "./clients.ts";

/** Undefined if there is none. */
export async function instanceProfileOf({ iam }: Aws, nameOrArn: string): Promise<InstanceProfile | undefined> {
  const command = new GetInstanceProfileCommand({ InstanceProfileName: nameOrArn.split("/").at(-1) });
  return (await unlessMissing(iam.send(command)))?.InstanceProfile;
}
