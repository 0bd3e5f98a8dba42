import type { V1Node } from "@kubernetes/client-node";
import { CONDEMNED_KEY } from "../model/ownership.ts";
import { ServiceError, unlessMissing } from "../model/trouble.ts";
import type { Kube } from "./client.ts";

/** On each node that daytwo has chosen to empty. The value says for which taskset and group. */
const DRAINING = "daytwo.io/draining";
/** The same, but only where daytwo has cordoned the node itself. It lifts no other cordon. */
const CORDONED = "daytwo.io/cordoned";

export const listNodes = (kube: Kube): Promise<V1Node[]> => kube.list("/api/v1/nodes");

export const nameOf = ({ metadata }: V1Node): string => metadata?.name ?? "";

export const markOn = ({ metadata }: V1Node): string | undefined => metadata?.annotations?.[DRAINING];

export const isMarked = (node: V1Node, mark: string): boolean => markOn(node) === mark;

/** It fails as `busy` if the node has changed since it was read, as when someone else has just cordoned it. */
async function patch(kube: Kube, node: V1Node, annotations: object, spec?: object): Promise<void> {
  const metadata = { resourceVersion: node.metadata?.resourceVersion, annotations };
  await unlessMissing(kube.send("PATCH", `/api/v1/nodes/${nameOf(node)}`, { metadata, spec }));
}

export const isCordonedFor = (node: V1Node, mark: string): boolean =>
  isMarked(node, mark) && !!node.spec?.unschedulable;

export function cordon(kube: Kube, node: V1Node, mark: string): Promise<void> {
  if (node.spec?.unschedulable) return remark(kube, node, mark);
  return patch(kube, node, { [DRAINING]: mark, [CORDONED]: mark }, { unschedulable: true });
}

/** Where Kubernetes tells who wrote a field, that shows a cordon which someone has lifted, and then set again. */
function isCordonedAnew({ metadata }: V1Node): boolean {
  const writers = (metadata?.managedFields ?? [])
    .map(({ fieldsV1 }) => JSON.stringify(fieldsV1 ?? {}))
    .filter((fields) => fields.includes('"f:unschedulable"'));
  return writers.length > 0 && !writers.some((fields) => fields.includes(`"f:${CORDONED}"`));
}

export const hasOwnCordon = (node: V1Node, mark: string): boolean =>
  node.metadata?.annotations?.[CORDONED] === mark && !isCordonedAnew(node);

/** Makes a node that another taskset has marked one's own, with its cordon if that is daytwo's. */
export function remark(kube: Kube, node: V1Node, mark: string): Promise<void> {
  const isOurs = node.spec?.unschedulable && CORDONED in (node.metadata?.annotations ?? {}) && !isCordonedAnew(node);
  return patch(kube, node, { [DRAINING]: mark, [CORDONED]: isOurs ? mark : null });
}

export const condemnedUntil = ({ metadata }: V1Node): number | undefined =>
  Date.parse(metadata?.annotations?.[CONDEMNED_KEY] ?? "") || undefined;

/** Without a time, it takes the annotation off. Gives the node as it then is, unless it is gone. */
export function condemn(kube: Kube, node: V1Node, until: number | undefined): Promise<V1Node | undefined> {
  const annotations = { [CONDEMNED_KEY]: until ? new Date(until).toISOString() : null };
  return unlessMissing(kube.send("PATCH", `/api/v1/nodes/${nameOf(node)}`, { metadata: { annotations } }));
}

export const isCondemned = (kube: Kube, node: V1Node): boolean => (condemnedUntil(node) ?? 0) > kube.now();

/** Fails as `busy` while the node is condemned. `waits` says what has to wait for that to end. */
export function assertNotCondemned(kube: Kube, node: V1Node, waits: string): void {
  if (!isCondemned(kube, node)) return;
  const until = node.metadata?.annotations?.[CONDEMNED_KEY];
  throw new ServiceError(
    `daytwo was interrupted just before removing ${nameOf(node)}. Its call may still reach AWS, so ${waits} until ${until}.`,
    "busy",
  );
}

export async function uncordon(kube: Kube, node: V1Node, mark: string): Promise<void> {
  assertNotCondemned(kube, node, "the node stays cordoned");
  const annotations = { [DRAINING]: null, [CORDONED]: null, [CONDEMNED_KEY]: null };
  return patch(kube, node, annotations, hasOwnCordon(node, mark) ? { unschedulable: null } : undefined);
}

const SCALE_DOWN_DISABLED = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
/** On a node to which daytwo has given that annotation. It holds the value that was there before, if any. */
const HELD = "daytwo.io/held";

/** Keeps Cluster Autoscaler from removing a node, or leaves it to that again. */
export async function keepFromAutoscaler(kube: Kube, node: V1Node, keep: boolean): Promise<void> {
  const { [SCALE_DOWN_DISABLED]: present = "", [HELD]: before } = node.metadata?.annotations ?? {};
  if (keep ? present === "true" : before === undefined) return;
  const annotations = { [SCALE_DOWN_DISABLED]: keep ? "true" : before || null, [HELD]: keep ? present : null };
  await unlessMissing(kube.send("PATCH", `/api/v1/nodes/${nameOf(node)}`, { metadata: { annotations } }));
}

export const readinessOf = ({ status }: V1Node): { status?: string; message?: string } =>
  status?.conditions?.find(({ type }) => type === "Ready") ?? {};
