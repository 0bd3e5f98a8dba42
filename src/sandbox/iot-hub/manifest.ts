import { z } from "zod";
import { checkDesired } from "./twin-limits.ts";
import { checked } from "./wire.ts";

const MAX_MODULES = 50;
const MAX_CREATE_OPTIONS_PIECE = 512;

const uint32 = z.int().min(0).max(0xffff_ffff);

const settings = z
  .object({ image: z.string().min(1) })
  .catchall(z.string().max(MAX_CREATE_OPTIONS_PIECE))
  .refine(
    (all) => Object.keys(all).every((key) => /^(image|createOptions(\d\d)?)$/.test(key)),
    "takes only image, createOptions and its numbered pieces",
  );

const container = z.looseObject({
  type: z.literal("docker"),
  settings,
  env: z.record(z.string(), z.strictObject({ value: z.union([z.string(), z.number(), z.boolean()]) })).optional(),
  imagePullPolicy: z.enum(["never", "on-create"]).optional(),
});

const supervised = container.extend({
  version: z.string().optional(),
  status: z.enum(["running", "stopped"]),
  restartPolicy: z.enum(["never", "on-failure", "on-unhealthy", "always"]),
  startupOrder: uint32.optional(),
});

const registryCredential = z.strictObject({ address: z.string().min(1), username: z.string(), password: z.string() });

const edgeAgent = z.looseObject({
  schemaVersion: z.enum(["1.0", "1.1"]),
  runtime: z.looseObject({
    type: z.literal("docker"),
    settings: z.looseObject({ registryCredentials: z.record(z.string(), registryCredential).optional() }),
  }),
  systemModules: z.strictObject({ edgeAgent: container, edgeHub: supervised }),
  modules: z
    .record(z.string().regex(/^[\w-]+$/), supervised)
    .refine((all) => Object.keys(all).length <= MAX_MODULES, `a deployment has at most ${MAX_MODULES} modules`),
});

const rankedRoute = z.strictObject({
  route: z.string().min(1),
  priority: z.int().min(0).max(9).optional(),
  timeToLiveSecs: uint32.optional(),
});

const edgeHub = z
  .looseObject({
    schemaVersion: z.enum(["1.0", "1.1", "1.2"]),
    routes: z.record(z.string(), z.union([z.string().min(1), rankedRoute])),
    storeAndForwardConfiguration: z.looseObject({ timeToLiveSecs: z.int() }).optional(),
  })
  .refine(
    ({ schemaVersion, routes }) => schemaVersion !== "1.0" || Object.values(routes).every((r) => typeof r === "string"),
    "a route that is an object needs schemaVersion 1.1",
  );

const twinOf = <Desired extends z.ZodType>(desired: Desired) => z.strictObject({ "properties.desired": desired });

const contentSchema = z.strictObject({
  modulesContent: z
    .object({ $edgeAgent: twinOf(edgeAgent), $edgeHub: twinOf(edgeHub) })
    .catchall(twinOf(z.looseObject({}))),
});

/** That of a base deployment. Layered deployments and configurations of other devices are not implemented. */
export type Content = z.output<typeof contentSchema>;

export function checkedContent(input: unknown): Content {
  const content = checked(contentSchema, input);
  for (const [module, twin] of Object.entries(content.modulesContent)) checkDesired(module, twin["properties.desired"]);
  return content;
}

/** The image of each module, system modules included. */
export function imagesOf({ modulesContent }: Content): Record<string, string> {
  const { systemModules, modules } = modulesContent.$edgeAgent["properties.desired"];
  const all = Object.entries({ ...systemModules, ...modules });
  return Object.fromEntries(all.map(([name, module]) => [name, module.settings.image]));
}
