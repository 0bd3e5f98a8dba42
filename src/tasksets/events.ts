import type { Kysely } from "kysely";
import { type Happening, happeningSchema } from "../model/history.ts";
import type { Taskset } from "../model/taskset.ts";
import type { EventRow, Tables } from "./schema.ts";

/** Call it in the transaction that makes the change which it tells of, after that has locked the taskset's row. */
export async function addEvent(db: Kysely<Tables>, id: string, at: number, happening: Happening): Promise<void> {
  await db
    .insertInto("events")
    .values((eb) => ({
      taskset_id: id,
      position: eb
        .selectFrom("events")
        .select((all) => all.fn.countAll<number>().as("count"))
        .where("taskset_id", "=", id),
      at,
      happening: JSON.stringify(happening),
    }))
    .execute();
}

export const happeningOf = ({ at, happening }: Pick<EventRow, "at" | "happening">): Taskset["history"][number] => ({
  at: new Date(at).toISOString(),
  ...happeningSchema.parse(JSON.parse(happening)),
});
