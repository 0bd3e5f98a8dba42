import type { Kube } from "./client.ts";
import { actionOf } from "./errors.ts";

/** A review of rights is sent as a change is, but makes none. */
const ASKING = /^\/apis\/authorization\.k8s\.io\//;

/** The same client, but `check` may bar each changing call, by throwing. */
export const guardedKube = (kube: Kube, check: (action: string) => Promise<void>): Kube => ({
  get: (path, as) => kube.get(path, as),
  pages: (path, query) => kube.pages(path, query),
  list: (path, query) => kube.list(path, query),
  now: () => kube.now(),
  async send(method, path, body, as) {
    if (!ASKING.test(path)) await check(actionOf(method === "APPLY" ? "PATCH" : method, path));
    return kube.send(method, path, body, as);
  },
});
