import { Context } from "../engine/context.ts";
import type { GlobalFlags } from "./flags.ts";

export async function withContext<T>(
  { profile, region, account, expiry }: GlobalFlags,
  use: (context: Context) => Promise<T>,
): Promise<T> {
  const context = new Context({ profile, region, account, expiry, via: "cli" });
  try {
    return await use(context);
  } finally {
    await context.close();
  }
}
