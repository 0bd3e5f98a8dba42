import type { Source } from "../../api/plans.ts";
import type { Call } from "../service.ts";
import type { Database } from "../tables.ts";
import { UNCLAIMED } from "./claims.ts";

/** Whoever is planning the file again just now loses their claim. */
export async function recordApproval({ db, context }: Call, source: Source, taskset: string | null): Promise<void> {
  const progress = { stage: "started", state: "applying", message: null, plan_id: null, taskset_id: taskset } as const;
  await db
    .updateTable("sync_files")
    .set({ ...progress, ...UNCLAIMED, due_at: context.clock.now() })
    .where((eb) => eb.and(source))
    .execute();
}

/** Deletes the held plans that no file refers to. A plan and the reference to it are written in one transaction. */
export async function withdrawPlans(db: Database): Promise<void> {
  const wanted = db.selectFrom("sync_files").select("plan_id").where("plan_id", "is not", null);
  await db.deleteFrom("plans").where("awaits_approval", "=", 1).where("id", "not in", wanted).execute();
}
