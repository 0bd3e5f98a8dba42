import { sql } from "kysely";
import { DaytwoError } from "../model/errors.ts";
import type { Context } from "./context.ts";

/** A server cannot read what is stored in its database under another key, and a taskset would stall halfway. */
export async function assertServersKey(context: Context): Promise<void> {
  const { rows } = await sql<{ value: string }>`select value from facts where name = 'key'`.execute(
    await context.database(),
  );
  if (!rows[0]) return;
  await context.sealer.decrypt(rows[0].value, "").catch(() => {
    throw new DaytwoError(
      "Nothing was changed, since this database is served with another key. Work through the server, with DAYTWO_SERVER and DAYTWO_TOKEN, or set DAYTWO_KEY to its key. If the key is lost, see docs/server.md.",
    );
  });
}
