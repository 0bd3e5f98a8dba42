import type { Kube } from "../../kube/client.ts";
import { DaytwoError } from "../../model/errors.ts";
import type { Insistence } from "../../model/gate.ts";
import type { Workloads } from "../../model/workloads.ts";
import { Collector, type ObjectSink } from "./collector.ts";
import { KINDS } from "./kinds.ts";

const INDISPENSABLE = new Set(["nodes", "pods"]);

/** Lists every kind that a forecast reads, all at once, and says which could not be read. */
export async function listInto(sink: ObjectSink, kube: Kube, insists?: Insistence): Promise<Workloads["unread"]> {
  const unread = KINDS.map(async (type) => {
    const { apiVersion, resource } = type;
    try {
      for await (const page of kube.pages(`/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}/${resource}`)) {
        for (const object of page) sink.add(object, type);
      }
      return [];
    } catch (error) {
      if (!(error instanceof DaytwoError) || INDISPENSABLE.has(resource) || insists?.(resource, error)) throw error;
      return [{ resource, reason: error.message }];
    }
  });
  return (await Promise.all(unread)).flat();
}

export async function observeWorkloads(kube: Kube, insists?: Insistence): Promise<Workloads> {
  const collector = new Collector();
  return collector.finish(await listInto(collector, kube, insists));
}

/** Where Kubernetes cannot be read, that is itself what is known. */
export function workloadsOrWhyNot(kube: Kube, insists?: Insistence): Promise<Workloads> {
  return observeWorkloads(kube, insists).catch((error: unknown) => {
    if (!(error instanceof DaytwoError) || insists?.("pods", error)) throw error;
    return new Collector().finish([{ resource: "pods", reason: error.message }]);
  });
}
