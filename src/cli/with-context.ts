import { Context } from "../engine/context.ts";
import { type GlobalFlags, settingsOf } from "./flags.ts";

export async function withContext<T>(flags: GlobalFlags, use: (context: Context) => Promise<T>): Promise<T> {
  const context = new Context({ ...settingsOf(flags), expiry: flags.expiry, via: "cli" });
  try {
    return await use(context);
  } finally {
    await context.close();
  }
}
