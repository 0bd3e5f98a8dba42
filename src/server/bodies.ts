import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { bundleSchema, MAX_BODY_BYTES } from "../api/plans.ts";
import { messageOf } from "../model/errors.ts";
import type { App } from "./app.ts";

declare module "fastify" {
  interface FastifySchema {
    /** The body is a cluster file as it is, or a bundle. */
    "x-takes-files"?: boolean;
  }
}

export const MAX_JSON_BYTES = 2 ** 20;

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

/** The route says what a body is, and not its Content-Type, which curl sets wrongly unless it is told. */
export function readBodies(app: App): void {
  const takesFiles = (request: FastifyRequest): boolean => !!request.routeOptions.schema?.["x-takes-files"];
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, async (request: FastifyRequest, body: Buffer) => {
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
