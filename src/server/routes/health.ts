import { z } from "zod";
import type { Service } from "../../service/service.ts";
import { OPEN } from "../access.ts";
import type { App } from "../app.ts";

const okSchema = z.object({ status: z.literal("ok") });
/** Anyone may ask, so the database is spared all but one question in this time. */
const ANSWER_KEPT_MS = 500;

export function healthRoutes(app: App, { db }: Service): void {
  const schema = { ...OPEN, tags: ["health"], response: { 200: okSchema } };
  const ok = { status: "ok" } as const;
  app.get("/healthz", { schema: { ...schema, operationId: "isAlive", summary: "Whether it runs" } }, () => ok);

  let asking: Promise<unknown> | undefined;
  const forget = (): void => {
    asking = undefined;
  };
  app.get(
    "/readyz",
    { schema: { ...schema, operationId: "isReady", summary: "Whether it can use its database" } },
    async () => {
      asking ??= db
        .selectFrom("migrations")
        .select("version")
        .execute()
        .finally(() => setTimeout(forget, ANSWER_KEPT_MS).unref());
      await asking;
      return ok;
    },
  );
}
