import { z } from "zod";
import type { Answer } from "../../kube/exchange.ts";
import { DaytwoError } from "../../model/errors.ts";
import { ServiceError, type Trouble, unlessMissing } from "../../model/trouble.ts";
import { ask, type Request, replyOf } from "../http.ts";
import { conditionSchema, type PodName, podSchema, podStatusSchema } from "../pod.ts";
import type { Provider } from "../provider.ts";

const WHO = "The provider";
/** Providers answer 500 to a pod that they do not like, so only these say nothing about it. */
const PASSING = [408, 429, 502, 503, 504];

const capacity = z.record(z.string(), z.coerce.string());
const listOf = <T>(item: z.ZodType<T>): z.ZodType<T[]> => z.array(item).default([]);
const address = z.object({ type: z.string(), address: z.string() });

/** Its path does not count, as with virtual-kubelet, so a setting that has worked goes on working. */
export function endpointOf(text: string | undefined, warn: (message: string) => void): URL {
  const url = URL.parse(text?.trim() ?? "");
  if (url?.protocol === "http:" || url?.protocol === "https:") {
    if (url.pathname !== "/") warn("The path in WEB_ENDPOINT_URL is ignored. Leave it out.");
    return new URL("/", url);
  }
  throw new DaytwoError("The provider `web` needs WEB_ENDPOINT_URL. Set it to a URL such as http://127.0.0.1:5000.");
}

/** A provider in another program, by the protocol of virtual-kubelet's `web`. */
export function webProvider(endpoint: URL): Provider {
  async function call(method: Request["method"], route: string, query = {}, body?: unknown): Promise<Answer> {
    const url = new URL(route, endpoint);
    url.search = new URLSearchParams(query).toString();
    const answer = await ask(WHO, { method, url, body });
    const { status, text } = answer;
    if (status < 300) return answer;
    const isAbsence = status === 404 && /^(getPod|getPodStatus|deletePod|getContainerLogs)$/.test(route);
    // Whatever else may be at that address says 404 too, which would let a pod go while its workload runs on.
    if (isAbsence) await call("GET", "capacity");
    // A redirect, or a route that is not there, comes of a wrong address.
    const isPassing = PASSING.includes(status) || status < 400 || status === 404;
    const trouble: Trouble = isAbsence ? "not-found" : isPassing ? "transient" : "rejected";
    throw new ServiceError(
      text.trim() || `${WHO} answered ${route} with HTTP ${status}, and did not say why.`,
      trouble,
    );
  }

  const read = async <T>(route: string, what: string, schema: z.ZodType<T>, query = {}): Promise<T> =>
    replyOf(WHO, what, schema, await call("GET", route, query));
  const about = <T>(route: string, what: string, schema: z.ZodType<T>, { namespace, name }: PodName) =>
    unlessMissing(read(route, what, schema.optional(), { namespace, name }));

  return {
    createPod: async (pod) => void (await call("POST", "createPod", {}, pod)),
    updatePod: async (pod) => void (await call("PUT", "updatePod", {}, pod)),
    deletePod: async (pod) => void (await unlessMissing(call("DELETE", "deletePod", {}, pod))),
    getPod: (name) => about("getPod", "a pod", podSchema, name),
    getPodStatus: (name) => about("getPodStatus", "a pod's status", podStatusSchema, name),
    getPods: () => read("getPods", "a list of pods", listOf(podSchema)),
    async getContainerLogs({ namespace, name, container, tail = 0, since }) {
      const query = { namespace, podName: name, containerName: container, tail, ...(since && { since }) };
      return (await call("GET", "getContainerLogs", query)).text;
    },
    describeNode: async () => ({
      capacity: await read("capacity", "a map of quantities", capacity),
      conditions: await read("nodeConditions", "a list of conditions", listOf(conditionSchema)),
      addresses: await read("nodeAddresses", "a list of addresses", listOf(address)),
    }),
  };
}
