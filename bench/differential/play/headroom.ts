import { appOf, conditionOf, isActive } from "./pods.ts";
import { copyOf } from "./settler.ts";

/** Whether the scheduler would turn down one more pod of any of these workloads. It leaves the cluster to be reset. */
export async function lacksHeadroom(cluster, apps) {
  // A second pod cannot share a claim, which says nothing about room.
  const models = apps.flatMap(
    (app) => cluster.pods().find((pod) => appOf(pod) === app && isActive(pod) && !pod.spec.volumes) ?? [],
  );
  // Having a controller keeps the spare pod from being adopted, and then removed as one too many.
  const { name, uid } = cluster.all("Node")[0].metadata;
  const ownerReferences = [{ apiVersion: "v1", kind: "Node", name, uid, controller: true }];

  for (const model of models) {
    const { metadata, spec, ...rest } = copyOf(model);
    const { nodeName: _, priority: __, preemptionPolicy: ___, ...unplaced } = spec;
    const spare = await cluster.create({
      ...rest,
      metadata: { ...metadata, name: `spare-${metadata.name}`, ownerReferences },
      spec: { ...unplaced, priorityClassName: "last" },
    });
    const answer = () => conditionOf(cluster.current("Pod", spare), "PodScheduled");
    await cluster.until("the scheduler to try a spare pod", answer);
    if (answer().status === "False") return true;
    await cluster.remove("Pod", spare);
  }
  return false;
}
