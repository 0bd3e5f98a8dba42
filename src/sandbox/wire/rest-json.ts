import { unescape as decodePercents, parse } from "node:querystring";
import { z } from "zod";
import { jsonError, jsonReply, parseJson } from "./json.ts";
import { type Call, type Handler, handler, type Service } from "./service.ts";

interface Route {
  readonly pattern: RegExp;
  readonly handler: Handler;
}
export type Routes = Readonly<Record<string, Route>>;

/** `template` reads like `GET /clusters/{name}`. The input is the path's, the query's and the body's parameters. */
export function route<Input>(
  template: string,
  schema: z.ZodType<Input>,
  run: (input: Input, call: Call) => object,
): Route {
  return { pattern: new RegExp(`^${template.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`), handler: handler(schema, run) };
}

/** A list in a query string, where one item looks like no list at all. */
export const repeated = z.union([z.string().transform((only) => [only]), z.array(z.string())]);

export function restJsonProtocol(routes: Routes): Pick<Service, "decode" | "encode" | "encodeError"> {
  return {
    decode({ method, url, body }) {
      const line = `${method} ${url.pathname}`;
      for (const [action, { pattern, handler }] of Object.entries(routes)) {
        const match = pattern.exec(line);
        if (!match) continue;
        const inPath = Object.entries(match.groups ?? {}).map(([name, value]) => [name, decodePercents(value)]);
        const inBody = parseJson(body || "{}");
        if (typeof inBody !== "object") return { action, handler, input: body };
        return { action, handler, input: { ...parse(url.search.slice(1)), ...inBody, ...Object.fromEntries(inPath) } };
      }
      return { action: line, handler: undefined, input: undefined };
    },
    encode: (output) => jsonReply(output),
    encodeError: jsonError,
  };
}
