import { issuedSchema, newTokenSchema, type TokenReply, tokenSchema } from "../../api/access.ts";
import { DaytwoError } from "../../model/errors.ts";
import { ALL, administer, checked } from "../administer.ts";
import type { GlobalFlags } from "../flags.ts";
import { EXIT, printResult, show } from "../output.ts";
import { describeToken, renderTokens } from "../render/access.ts";

interface Flags extends GlobalFlags {
  readonly role: string;
  readonly name?: string;
  readonly cluster?: readonly string[];
  /** In milliseconds. */
  readonly expires?: number;
}

interface TrustFlags extends Flags {
  readonly issuer: string;
  readonly audience: string;
  readonly subject: string;
  readonly claim?: readonly [name: string, pattern: string][];
}

const FLAGS = {
  name: "--name",
  clusters: "--cluster",
  expiresIn: "--expires",
  issuer: "--issuer",
  audience: "--audience",
  subject: "--subject",
  claims: "--claim",
};

const tokens = (): Promise<typeof import("../../service/tokens.ts")> => import("../../service/tokens.ts");

function issue(flags: Flags, trust?: object): Promise<TokenReply & { token: string | null }> {
  const { role, name, cluster: clusters, expires: expiresIn } = flags;
  const body = checked(newTokenSchema, { role, name, clusters, expiresIn, trust }, FLAGS);
  return administer(flags, {
    onServer: (client) => client.post("tokens", issuedSchema, { body, unrepeatable: true }),
    inDatabase: async (context) => (await tokens()).issueToken(context, body),
  });
}

export async function createCommand(_: undefined, flags: Flags): Promise<number> {
  const issued = await issue(flags);
  show(process.stderr, issued, (made) => `Made ${describeToken(made)}. It is not shown again.`);
  await printResult(flags.output, issued, ({ token }) => token ?? "");
  return EXIT.done;
}

export async function trustCommand(_: undefined, flags: TrustFlags): Promise<number> {
  const { issuer, audience, subject, claim } = flags;
  const issued = await issue(flags, { issuer, audience, subject, claims: claim && Object.fromEntries(claim) });
  await printResult(flags.output, issued, (made) => `Made ${describeToken(made)}.`);
  return EXIT.done;
}

export async function listCommand(_: undefined, flags: GlobalFlags): Promise<number> {
  const all = await administer<readonly TokenReply[]>(flags, {
    onServer: (client) => client.all("tokens", tokenSchema),
    inDatabase: async (context) => (await (await tokens()).listTokens(context, ALL)).items,
  });
  const newestFirst = all.toSorted((a, b) => b.createdAt.localeCompare(a.createdAt));
  await printResult(flags.output, newestFirst, (data, colors) => renderTokens(data, colors, flags));
  return EXIT.done;
}

export async function revokeCommand(id: string, flags: GlobalFlags): Promise<number> {
  // It may be the secret, which belongs in no URL and no message.
  if (!/^tk-\w+$/.test(id))
    throw new DaytwoError("Give the token's id, which begins with tk-. `daytwo token list` shows it.");
  const revoked = await administer<TokenReply>(flags, {
    onServer: (client) => client.send("DELETE", `tokens/${id}`, tokenSchema),
    inDatabase: async (context) => (await tokens()).revokeToken(context, id),
  });
  await printResult(flags.output, revoked, (gone) => `Revoked ${describeToken(gone)}.`);
  return EXIT.done;
}
