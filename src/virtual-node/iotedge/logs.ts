import { z } from "zod";
import { messageOf } from "../../model/errors.ts";
import { ServiceError } from "../../model/trouble.ts";
import type { LogRequest } from "../provider.ts";
import type { Hub } from "./hub.ts";

const MAX_DEVICES = 5;
/** A device sends at most 128 KB. */
const DEFAULT_LINES = 500;

const moduleLogs = z.array(z.object({ payload: z.string().default("") }));

async function logOn(
  hub: Hub,
  device: string,
  { container, tail = DEFAULT_LINES, since }: LogRequest,
): Promise<string> {
  // The id is a regular expression, so `web` alone would bring `web-proxy` too.
  const items = [{ id: `^${container.replaceAll(".", "\\.")}$`, filter: { tail, since } }];
  const request = { schemaVersion: "1.0", items, encoding: "none", contentType: "text" };
  const { status, payload } = await hub.invoke(device, "GetModuleLogs", request);
  const logs = moduleLogs.safeParse(payload).data;
  if (status !== 200 || !logs)
    throw new ServiceError(`The agent of ${device} gave no log (status ${status}).`, "transient");
  if (logs.length === 0) throw new ServiceError(`${device} has no module ${container} yet.`, "transient");
  return logs.map((log) => log.payload).join("");
}

/** A module's log on the first few of a deployment's devices. With more than one, each line says whose it is. */
export async function logsOf(hub: Hub, deployment: string, request: LogRequest): Promise<string> {
  const found = await hub.devicesOf(deployment, MAX_DEVICES + 1);
  const [only, ...others] = found;
  if (!only) throw new ServiceError(`No device runs ${deployment} yet, so there is no log.`, "rejected");
  if (others.length === 0) return logOn(hub, only, request);
  const logs = await Promise.all(
    found.slice(0, MAX_DEVICES).map(async (device) => {
      const log = await logOn(hub, device, request).catch((error: unknown) => `(${messageOf(error)})`);
      return log === ""
        ? []
        : log
            .replace(/\n$/, "")
            .split("\n")
            .map((line) => `[${device}] ${line}\n`);
    }),
  );
  const more = found.length > MAX_DEVICES ? `(These are only the first ${MAX_DEVICES} devices.)\n` : "";
  return logs.flat().join("") + more;
}
