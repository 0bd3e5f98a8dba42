import qs from "qs";
import type { Handlers, Service } from "./service.ts";

export function formDecoder(handlers: Handlers): Service["decode"] {
  const byAction = new Map(Object.entries(handlers));
  return ({ url, body }) => {
    const options = { allowDots: true, depth: 10, arrayLimit: 10_000, parameterLimit: 10_000 };
    const { Action, Version: _, ...input } = qs.parse(body || url.search.slice(1), options);
    const action = typeof Action === "string" ? Action : "";
    return { action, handler: byAction.get(action), input };
  };
}
