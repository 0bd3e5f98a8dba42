import { attachLimit, HOSTNAME, manifest, mirrorPod, ZONE } from "../manifests.ts";
import { drain, podsToEvict } from "./drain.ts";
import { appOf, isMirror } from "./pods.ts";
import { Witness } from "./witness.ts";

/**
 * Really makes a case's change, taking the nodes in the order of `order.nodes`. At a `steady` pace the cluster settles
 * after each eviction. In a `burst` all of a node's pods are evicted at once. A `brisk` burst's pods also stop at once.
 */
export async function play(stage, { change, options = {}, objects }, order) {
  const { cluster, settler } = stage;
  const witness = new Witness(cluster);
  settler.podsStopAtOnce = order.pace === "brisk";
  try {
    const procedure = { roll, delete: remove, scale: remove, configure }[change.kind];
    const completes = await procedure({ stage, cluster, settler, witness, order, change, options, objects });
    await settler.quiet();
    const { evicted, strained, log } = witness;
    return { order, completes, harms: witness.harms(), evicted: [...evicted], strained, log };
  } finally {
    witness.leave();
  }
}

export const wentWrong = ({ completes, harms }) => !completes || harms.length > 0;

async function roll(context) {
  const { updateStrategy = "DEFAULT", maxUnavailable = 1 } = context.options;
  const { nodes } = context.order;
  const batches = nodes.flatMap((_, n) => (n % maxUnavailable === 0 ? [nodes.slice(n, n + maxUnavailable)] : []));

  if (updateStrategy === "MINIMAL") {
    for (const batch of batches) {
      await cordon(context, batch);
      if (!(await empty(context, batch, [batch]))) return false;
      await deleteNodes(context, batch);
      await addSuccessors(context, batch);
    }
    return true;
  }

  const zones = nodes.map((name) => context.cluster.named("Node", name).metadata.labels[ZONE]);
  const firstInZone = nodes.filter((_, n) => zones.indexOf(zones[n]) === n);
  const unreplaced = [...new Set([...firstInZone, ...nodes])];
  await addSuccessors(context, unreplaced.splice(0, Math.max(2 * firstInZone.length, maxUnavailable)));
  await cordon(context, nodes);
  for (const batch of batches) {
    const isDrained = await drain(context, batch, async (name) => {
      await deleteNodes(context, [name]);
      await addSuccessors(context, unreplaced.splice(0, 1));
    });
    if (!isDrained) return false;
  }
  return true;
}

async function remove(context) {
  const { nodes } = context.order;
  await cordon(context, nodes);
  const isEmpty = await empty(
    context,
    nodes,
    nodes.map((name) => [name]),
  );
  if (isEmpty) await deleteNodes(context, nodes);
  return isEmpty;
}

/** Drains batch after batch, and again if a pod has landed on a node that was empty. */
async function empty(context, nodes, batches) {
  do {
    for (const batch of batches) if (!(await drain(context, batch))) return false;
  } while (podsToEvict(context.cluster, nodes).length > 0);
  return true;
}

async function configure(context) {
  const { addTaints, removeLabels } = context.change;
  await patchNodes(context, context.order.nodes, "configure", ({ spec }) => ({
    metadata: { labels: Object.fromEntries(removeLabels.map((key) => [key, null])) },
    spec: { taints: [...(spec.taints ?? []), ...addTaints] },
  }));
  return true;
}

const cordon = (context, names) => patchNodes(context, names, "cordon", () => ({ spec: { unschedulable: true } }));

async function patchNodes({ cluster, settler, witness }, names, verb, patchOf) {
  witness.note(`${verb} ${names.join(", ")}`);
  const nodes = names.map((name) => cluster.named("Node", name));
  await Promise.all(nodes.map((node) => cluster.patch("Node", node, patchOf(node))));
  await settler.settle();
}

async function deleteNodes({ cluster, settler, witness }, names) {
  witness.note(`delete ${names.join(", ")}`);
  await Promise.all(names.map((name) => cluster.remove("Node", cluster.named("Node", name))));
  await settler.settle();
}

async function addSuccessors({ stage, cluster, settler, witness, objects }, names) {
  if (names.length === 0) return;
  const successorOf = (name) => `after-${name}`;
  witness.note(`add ${names.map(successorOf).join(", ")}`);
  const originals = (kind) => objects.filter((each) => each.kind === kind && names.includes(each.metadata.name));

  for (const { metadata, spec } of originals("CSINode")) {
    await cluster.create(attachLimit(successorOf(metadata.name), spec.drivers[0].allocatable.count));
  }
  const nodes = originals("Node").map(({ metadata, spec: { taints }, status }) => {
    const name = successorOf(metadata.name);
    return manifest("Node", { name, labels: { ...metadata.labels, [HOSTNAME]: name } }, { spec: { taints }, status });
  });
  const mirrorPods = objects
    .filter((object) => isMirror(object) && names.includes(object.spec.nodeName))
    .map((pod) => mirrorPod(appOf(pod), successorOf(pod.spec.nodeName), pod.spec.containers[0].resources.requests.cpu));
  await stage.addNodes(nodes, mirrorPods);
  await settler.settle();
}
