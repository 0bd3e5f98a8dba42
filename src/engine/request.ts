import { z } from "zod";
import type { DesiredCluster } from "../model/desired.ts";
import { type Directive, desiredBy, directiveSchema } from "../model/directive.ts";
import { DaytwoError } from "../model/errors.ts";
import type { Problem } from "../model/place.ts";
import type { PlanOptions } from "../model/plan.ts";
import { type Open, openOnDisk } from "../spec/blueprint/disk.ts";
import type { KeptFiles } from "./caller.ts";
import type { Context } from "./context.ts";
import { type InputFile, readOne } from "./files.ts";

const optionsSchema = z.object({
  prune: z.boolean().optional(),
  allowReplace: z.boolean().optional(),
  upgradeLatest: z.boolean().optional(),
  upgradeNodeGroups: z.boolean().optional(),
  parallel: z.int().min(1).optional(),
  forceEviction: z.boolean().optional(),
  drainTimeout: z.number().positive().optional(),
  sourceAddress: z.string().optional(),
} satisfies Record<keyof PlanOptions, z.ZodType>);

/** Only the plan's options, checked: a caller of the library has had no command line to do that. */
export function planOptionsIn(given: PlanOptions): PlanOptions {
  const { data, error } = optionsSchema.safeParse(given);
  if (data) return data;
  const reasons = error.issues.map(({ path, message }) => `Correct the option ${path.join(".")}. ${message}.`);
  throw new DaytwoError(reasons.join(" "));
}

/** The files are kept as they were written, since every later daytwo can read those. */
const filesSchema = z.object({
  v: z.literal(1),
  files: z.array(z.object({ name: z.string(), text: z.string() })),
  /** By path, what the files name: a folder's entries, or a file's bytes in base64. */
  named: z.array(z.tuple([z.string(), z.union([z.array(z.string()), z.string()])])),
  options: optionsSchema,
});

const requestSchema = z.union([
  filesSchema,
  z.object({ v: z.literal(1), directive: directiveSchema, options: optionsSchema }),
]);

/** All that it takes to make a plan again, on any machine, whatever has become of the files. */
export type Request = z.infer<typeof requestSchema>;

export interface FilesReading {
  readonly desired: DesiredCluster;
  readonly warnings: readonly Problem[];
  readonly request: z.infer<typeof filesSchema>;
}

export function readRequest(
  files: readonly InputFile[],
  options: PlanOptions,
  source: Open = openOnDisk,
): FilesReading {
  const named = new Map<string, string[] | string>();
  const open: Open = (path, maxBytes) => {
    const opened = source(path, maxBytes);
    named.set(path, "names" in opened ? [...opened.names] : opened.bytes.toString("base64"));
    return opened;
  };
  const reading = readOne(files, open);
  return { ...reading, request: { v: 1, files: [...files], named: [...named], options: planOptionsIn(options) } };
}

export const directiveRequest = (directive: Directive, options: PlanOptions): Request => ({ v: 1, directive, options });

export const sealRequest = ({ sealer }: Context, request: Request): Promise<string> => sealer.encrypt(request);

export async function openRequest(
  { sealer, caller }: Context,
  sealed: string,
  what: string,
): Promise<{ desired: DesiredCluster; options: PlanOptions }> {
  const request = requestSchema.safeParse(await sealer.decrypt(sealed, what)).data;
  if (!request) throw new DaytwoError(`${what} was stored by a newer daytwo. Upgrade daytwo, or apply the file again.`);
  if ("directive" in request) return { desired: desiredBy(request.directive), options: request.options };
  const { desired } = caller ? await caller.read(request) : readOne(request.files, openKept(request.named));
  return { desired, options: request.options };
}

export function openKept(all: KeptFiles["named"]): Open {
  const named = new Map(all);
  return (path) => {
    const kept = named.get(path);
    if (kept === undefined) throw new Error("It was not kept with the taskset. Apply the file again.");
    return typeof kept === "string" ? { bytes: Buffer.from(kept, "base64") } : { names: kept };
  };
}
