import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { bundleSchema, MAX_BODY_BYTES } from "../api/plans.ts";
import { messageOf } from "../model/errors.ts";
import { Rejection } from "../service/rejection.ts";
import type { App } from "./app.ts";

declare module "fastify" {
  interface FastifySchema {
    /** The body is a cluster file as it is, or a bundle. */
    "x-takes-files"?: boolean;
  }
}

export const MAX_JSON_BYTES = 2 ** 20;
const SMALL_BYTES = 64 * 1024;
const MAX_HELD_MIB = 64;

export const FILES = { "x-takes-files": true, body: bundleSchema } as const;
export const FILES_LIMIT = { bodyLimit: MAX_BODY_BYTES } as const;

export class BadRequest extends Error {}

function textOf(body: Buffer): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(body);
  } catch {
    throw new BadRequest("The body is not UTF-8 text; it may be UTF-16, Latin-1 or compressed. Send it as UTF-8.");
  }
}

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the body, which may hold a secret.
    const place = /at position \d+/.exec(messageOf(error))?.[0] ?? "";
    throw new BadRequest(`${`The body is not JSON ${place}`.trim()}. Correct it.`);
  }
}

/** A cluster file in JSON stays text, so that its errors have lines and 1.30 keeps its zero. */
function bundleOf(text: string): unknown {
  try {
    return z.looseObject({ files: z.array(z.unknown()) }).parse(JSON.parse(text));
  } catch {
    return { files: [{ name: /^\s*[{[]/.test(text) ? "cluster.json" : "cluster.yaml", text }] };
  }
}

/** A body stays in memory, several times over, while its request waits for its turn. */
function rationBodies(app: App): (request: FastifyRequest, bytes: number) => void {
  const held = new Map<FastifyRequest, number>();
  const hold = (request: FastifyRequest, bytes: number): void => {
    if (held.has(request) || bytes <= SMALL_BYTES || bytes > request.routeOptions.bodyLimit) return;
    if ([...held.values()].reduce((sum, each) => sum + each, bytes) > MAX_HELD_MIB * 2 ** 20) {
      throw new Rejection("crowded", `Requests of ${MAX_HELD_MIB} MiB in all are under way. Try again in a minute.`);
    }
    held.set(request, bytes);
  };
  app.addHook("preParsing", async (request) => {
    // One whose sender has left already is never answered.
    if (!request.raw.destroyed) hold(request, Number(request.headers["content-length"] ?? 0));
  });
  app.addHook("onSend", async (request) => void held.delete(request));
  return hold;
}

/** The route says what a body is, and not its Content-Type, which curl sets wrongly unless it is told. */
export function readBodies(app: App): void {
  const takesFiles = (request: FastifyRequest): boolean => !!request.routeOptions.schema?.["x-takes-files"];
  const hold = rationBodies(app);
  // Fastify would refuse one that is malformed.
  app.addHook("preParsing", async ({ raw }) => void delete raw.headers["content-type"]);
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, async (request: FastifyRequest, body: Buffer) => {
    // One that comes in chunks has not said its length.
    hold(request, body.length);
    const text = textOf(body);
    if (!text.trim()) return undefined;
    return takesFiles(request) ? bundleOf(text) : jsonOf(text);
  });
  app.addHook("preValidation", async (request) => {
    if (request.body !== undefined || !request.routeOptions.schema?.body) return;
    if (takesFiles(request))
      throw new BadRequest("The body is empty. Send a cluster file, as with --data-binary @FILE.");
    request.body = {};
  });
}
