import { text } from "node:stream/consumers";
import { byName, type CredentialsReply, credentialsSchema, newCredentialsSchema } from "../../api/access.ts";
import { DaytwoError } from "../../model/errors.ts";
import { ALL, administer, checked } from "../administer.ts";
import type { GlobalFlags } from "../flags.ts";
import { EXIT, printResult } from "../output.ts";
import { renderCredentials } from "../render/access.ts";

interface Flags extends GlobalFlags {
  readonly roleArn?: string;
  readonly awsProfile?: string;
  readonly externalIdEnv?: string;
  readonly externalIdStdin?: boolean;
}

const FLAGS = { name: "the name", roleArn: "--role-arn", profile: "--aws-profile", externalId: "the external id" };

const stored = (): Promise<typeof import("../../service/credentials.ts")> => import("../../service/credentials.ts");

/** It is never an argument, which other users of the machine and the shell's history would see. */
async function externalIdOf({ externalIdEnv, externalIdStdin }: Flags): Promise<string | undefined> {
  if (externalIdStdin) return (await text(process.stdin)).trim();
  if (externalIdEnv === undefined) return undefined;
  const value = process.env[externalIdEnv]?.trim();
  if (value) return value;
  throw new DaytwoError("--external-id-env names no variable that is set. Give the variable's name, and export it.");
}

export async function addCommand(name: string, flags: Flags): Promise<number> {
  const { roleArn, awsProfile: profile } = flags;
  if (flags.profile)
    throw new DaytwoError("--profile is for this command's own calls, and it makes none. Give --aws-profile.");
  checked(byName, { name }, FLAGS);
  const body = checked(newCredentialsSchema, { roleArn, profile, externalId: await externalIdOf(flags) }, FLAGS);
  const added = await administer<CredentialsReply>(flags, {
    onServer: (client) => client.send("PUT", `credentials/${name}`, credentialsSchema, { body }),
    inDatabase: async (context) => (await stored()).putCredentials(context, name, body),
  });
  await printResult(flags.output, added, (one, colors) => renderCredentials([one], colors, flags));
  return EXIT.done;
}

export async function listCommand(_: undefined, flags: GlobalFlags): Promise<number> {
  const all = await administer<readonly CredentialsReply[]>(flags, {
    onServer: (client) => client.all("credentials", credentialsSchema),
    inDatabase: async (context) => (await (await stored()).listCredentials(context, ALL)).items,
  });
  await printResult(flags.output, all, (data, colors) => renderCredentials(data, colors, flags));
  return EXIT.done;
}

export async function removeCommand(name: string, flags: GlobalFlags): Promise<number> {
  checked(byName, { name }, FLAGS);
  const removed = await administer<CredentialsReply>(flags, {
    onServer: (client) => client.send("DELETE", `credentials/${name}`, credentialsSchema),
    inDatabase: async (context) => (await stored()).removeCredentials(context, name),
  });
  await printResult(flags.output, removed, (gone) => `Removed the credentials ${gone.name}. No new work uses them.`);
  return EXIT.done;
}
