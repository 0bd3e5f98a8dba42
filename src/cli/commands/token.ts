import { newTokenSchema } from "../../api/access.ts";
import { DaytwoError } from "../../model/errors.ts";
import { issueToken, listTokens, revokeToken } from "../../service/tokens.ts";
import type { GlobalFlags } from "../flags.ts";
import { EXIT, printData, printResult } from "../output.ts";
import { withContext } from "../with-context.ts";

interface Flags extends GlobalFlags {
  readonly role: string;
  readonly name?: string;
  readonly cluster?: readonly string[];
  readonly expires?: number;
}

export async function createCommand(_: undefined, flags: Flags): Promise<number> {
  const { role, name, cluster: clusters, expires: expiresIn } = flags;
  const { data, error } = newTokenSchema.safeParse({ role, name, clusters, expiresIn });
  if (!data) throw new DaytwoError(error.issues.map(({ message }) => `${message}.`).join(" "));
  const issued = await withContext(flags, (context) => issueToken(context, data));
  await printResult(
    flags.output,
    issued,
    ({ token }) => token ?? "",
    (all) => all,
  );
  return EXIT.done;
}

export async function listCommand(_: undefined, flags: GlobalFlags): Promise<number> {
  await printData(flags.output, (await withContext(flags, (context) => listTokens(context, { limit: 1e6 }))).items);
  return EXIT.done;
}

export async function revokeCommand(id: string, flags: GlobalFlags): Promise<number> {
  await printData(flags.output, await withContext(flags, (context) => revokeToken(context, id)));
  return EXIT.done;
}
