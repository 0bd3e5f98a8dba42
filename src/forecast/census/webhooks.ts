import type { TextMap } from "../../model/desired.ts";
import { matches } from "../../model/selectors.ts";
import type { Webhook, Workloads } from "../../model/workloads.ts";
import type { Kind, Kinds } from "./kinds.ts";

/** A webhook that refuses what it covers whenever it has no backend. */
export interface Gate {
  readonly webhook: Webhook;
  /** `NAMESPACE/NAME` of its Service. */
  readonly service: string;
  /** Left out if the Service was not seen. */
  readonly backends?: readonly Kind[];
  /** Those in which it has pods to gate. */
  readonly namespaces: readonly string[];
}

export function gatesOf(workloads: Workloads, kinds: Kinds, labelsOf: (namespace: string) => TextMap): Gate[] {
  const namespaces = [
    ...new Set(["kube-system", ...workloads.namespaces.map(({ name }) => name), ...kinds.namespaces()]),
  ].sort();
  return workloads.webhooks.flatMap((webhook) => {
    if (!webhook.failsClosed || !webhook.service) return [];
    const { namespace, name } = webhook.service;
    const service = workloads.services.find((each) => each.namespace === namespace && each.name === name);
    if (service && !service.selector) return [];
    return {
      webhook,
      service: `${namespace}/${name}`,
      backends: service && kinds.select(namespace, service.selector),
      namespaces: namespaces.filter(
        (each) =>
          matches(webhook.namespaceSelector, labelsOf(each)) &&
          (webhook.objectSelector.length === 0 || kinds.select(each, webhook.objectSelector).length > 0),
      ),
    };
  });
}

export const gatesCreationOf = ({ webhook, namespaces }: Gate, { namespace, labels }: Kind): boolean =>
  webhook.gatesPods && matches(webhook.objectSelector, labels) && namespaces.includes(namespace);
