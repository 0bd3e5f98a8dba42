import { z } from "zod";
import { arnPattern, isSecureUrl } from "./access.ts";
import { remarkSchema, sourceSchema, workSchema } from "./plans.ts";
import { identifier, type Reply, texts, time } from "./values.ts";

const SSH_HOST = String.raw`(\w[\w.-]*@)?([a-z0-9][\w.-]*|\[[0-9a-f:]+\])`;
const SSH_URL = new RegExp(String.raw`^(ssh://${SSH_HOST}(:\d+)?/|${SSH_HOST}:/?)[\w~][\w~./@+%-]*$`, "i");

/** A token is often written as the user's name, so only ssh may have one. */
const mayHoldSecret = (url: string): boolean => /^https?:.*@|^file:\/\/[^/]*@|^(\w+:\/\/)?[^/]*:[^/]*@|[?#]/i.test(url);

const isRepository = (url: string): boolean =>
  /^(https?|file):/i.test(url) ? /^(https?:\/\/[^/]|file:\/\/\/)/.test(url) : SSH_URL.test(url);

// No message quotes the URL.
const repository = z
  .string()
  .max(1000)
  .refine((url) => !mayHoldSecret(url), {
    error: "Take the user, password, token or query out of the URL, and give the server's git its own credentials",
    abort: true,
  })
  .refine(
    (url) => !/[\s\\\p{C}]/u.test(url) && isRepository(url) && (!url.startsWith("http") || isSecureUrl(url)),
    "Give a repository's URL: https://HOST/PATH, ssh://USER@HOST/PATH, USER@HOST:PATH or file:///PATH",
  );

const ref = z
  .string()
  .max(250)
  .refine(
    (name) => /^[\p{L}\p{N}_][\p{L}\p{N}_./+@-]*$/u.test(name) && !name.includes(".."),
    "Give the name of a branch or a tag",
  );

const folder = z
  .string()
  .max(500)
  .refine(
    (path) => !/\p{C}|^$|^\/|(^|\/)\.\.(\/|$)/u.test(path),
    "Give a folder inside the repository, such as clusters",
  );

const period = z.int().min(1000, "Give at least a second").max(604_800_000, "Give at most 7 days");

export const newSyncSchema = z.strictObject({
  name: identifier,
  url: repository.describe("With no secret in it."),
  ref: ref.default("HEAD").describe("A branch or a tag. HEAD is the default branch."),
  path: folder.default(".").describe("The folder to watch, with those below it."),
  mode: z.enum(["approve", "apply"]).default("approve"),
  interval: period.default(60_000).describe("In milliseconds: how often to look for a commit."),
  driftInterval: period.default(600_000).describe("In milliseconds: how often to plan an unchanged file again."),
  clusters: z.array(arnPattern).min(1).max(100).optional().describe("Patterns of the ARNs that it may reach."),
  prune: z.boolean().default(false),
  allowReplace: z.boolean().default(false),
  upgradeNodeGroups: z.boolean().default(false),
});
export type SyncSettings = z.output<typeof newSyncSchema>;

export const driftSchema = sourceSchema
  .extend({
    since: time.describe("When it was first found."),
    steps: z.array(workSchema).describe("What it would take to undo it."),
    refusals: z.array(remarkSchema).describe("The differences that daytwo could not undo."),
  })
  .meta({ id: "Drift" });
export type Drift = Reply<typeof driftSchema>;

const fileState = z.enum([
  ...(["pending", "held", "applying", "paused", "synced", "drifted"] as const),
  ...(["failed", "error", "broken", "duplicate", "deleted"] as const),
]);
export type FileState = z.output<typeof fileState>;

const syncFileSchema = z.object({
  path: z.string(),
  state: fileState,
  message: z.string().nullable().describe("The cause, and the next step."),
  commit: z.string().describe("The one that last changed what it asks for."),
  cluster: z.string().nullable(),
  arn: z.string().nullable().describe("Null until the cluster has been reached."),
  plan: z.string().nullable().describe("The plan that awaits approval."),
  taskset: z.string().nullable(),
  drift: driftSchema.nullable(),
  checkedAt: time.nullable(),
});
export type SyncFile = Reply<typeof syncFileSchema>;

export const syncSchema = z
  .object({
    name: z.string(),
    url: z.string(),
    ref: z.string(),
    path: z.string(),
    mode: newSyncSchema.shape.mode.unwrap(),
    interval: z.number(),
    driftInterval: z.number(),
    clusters: texts.nullable().optional().describe("Left out for a token that is limited to some clusters."),
    prune: z.boolean(),
    allowReplace: z.boolean(),
    upgradeNodeGroups: z.boolean(),
    commit: z.string().nullable().describe("The last that was read."),
    error: z.string().nullable().describe("Why the last poll failed."),
    polledAt: time.nullable(),
    checking: z.boolean().describe("Whether a run that was asked for, or a change, has yet to be looked at."),
    states: z.partialRecord(fileState, z.number()).describe("How many files are in each state."),
    createdBy: z.string(),
    createdAt: time,
  })
  .meta({ id: "Sync" });
export type SyncReply = Reply<typeof syncSchema>;

export const syncDetailsSchema = syncSchema.extend({ files: z.array(syncFileSchema) }).meta({ id: "SyncDetails" });
export type SyncDetails = Reply<typeof syncDetailsSchema>;
