import { z } from "zod";
import { parseCondition } from "./condition.ts";
import type { EdgeDevice } from "./device.ts";
import { checked, invalid, type Reply } from "./wire.ts";

const DEFAULT_PAGE_SIZE = 100;
const QUERY = /^\s*select\s+deviceId\s+from\s+devices\.modules\s+where\s(.+)$/is;
const MODULE_PATHS = /^(deviceId$|moduleId$|configurations\.|properties\.(desired|reported)\.)/;

/** What the hub counts for a deployment, besides the devices that it targets. */
export function systemQueries(id: string): Record<string, string> {
  const applied = `select deviceId from devices.modules where moduleId = '$edgeAgent' and configurations.[[${id}]].status = 'Applied'`;
  const reported = `${applied} and properties.desired.$version = properties.reported.lastDesiredVersion`;
  return {
    appliedCount: applied,
    reportedSuccessfulCount: `${reported} and properties.reported.lastDesiredStatus.code = 200`,
    reportedFailedCount: `${reported} and properties.reported.lastDesiredStatus.code != 200`,
  };
}

/** One row for each module twin that matches. */
export function select(query: string, devices: readonly EdgeDevice[]): { deviceId: string }[] {
  const [, where] = QUERY.exec(query) ?? [];
  if (!where) throw invalid(`The sandbox implements only SELECT deviceId FROM devices.modules WHERE, not: ${query}`);
  const matches = parseCondition(where, MODULE_PATHS);
  return devices.flatMap((device) =>
    device
      .moduleTwins()
      .filter(matches)
      .map(() => ({ deviceId: device.description.id })),
  );
}

const pagingSchema = z.object({
  "x-ms-max-item-count": z.coerce.number().int().positive().default(DEFAULT_PAGE_SIZE),
  "x-ms-continuation": z.coerce.number().int().positive().default(0),
});

export function answerQuery(body: unknown, headers: object, devices: readonly EdgeDevice[]): Reply {
  const { "x-ms-max-item-count": size, "x-ms-continuation": start } = checked(pagingSchema, headers);
  const rows = select(checked(z.object({ query: z.string() }), body).query, devices);
  const end = start + size;
  return {
    status: 200,
    headers: { "x-ms-item-type": "Raw", ...(end < rows.length && { "x-ms-continuation": String(end) }) },
    body: rows.slice(start, end),
  };
}
