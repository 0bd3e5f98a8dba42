import type { z } from "zod";
import type { Context } from "../engine/context.ts";
import { DaytwoError } from "../model/errors.ts";
import type { GlobalFlags } from "./flags.ts";
import { show } from "./output.ts";
import { type Client, serverOf } from "./remote/client.ts";
import { TokenRefused } from "./remote/failures.ts";

// What the commands that administer a server share.

/** For a list from the database, which needs no pages. */
export const ALL = { limit: 1_000_000 };

interface Ways<T> {
  onServer(client: Client): Promise<T>;
  inDatabase(context: Context): Promise<T>;
}

/** DAYTWO_SERVER alone does not lead to the server, since the first token has to be made without one. */
export async function administer<T>(flags: GlobalFlags, { onServer, inDatabase }: Ways<T>): Promise<T> {
  const client = flags.server !== undefined || process.env.DAYTWO_TOKEN?.trim() ? serverOf(flags) : undefined;
  const tell = (where: string): void => show(process.stderr, where, (text) => `Using ${text}.`);
  if (client) {
    tell(`the server ${client.url}`);
    return onServer(client).catch((error: unknown) => {
      if (!(error instanceof TokenRefused)) throw error;
      throw new DaytwoError(`${error.message} With no valid token, unset DAYTWO_TOKEN where the server's database is.`);
    });
  }
  return (await import("./with-context.ts")).withContext(flags, (context) => {
    tell(context.databaseUrl ? "the database of DAYTWO_DATABASE_URL" : `the database in ${context.home}`);
    return inDatabase(context);
  });
}

/** Checks flags by the API's own schema. `names` gives the flag for each field. */
export function checked<T>(schema: z.ZodType<T>, given: unknown, names: Readonly<Record<string, string>> = {}): T {
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  const complaints = parsed.error.issues.map(({ path, message }) => {
    const name = path.map((key) => names[String(key)]).find(Boolean);
    return `${name ? `Correct ${name}. ` : ""}${message}.`;
  });
  throw new DaytwoError([...new Set(complaints)].join(" "));
}
