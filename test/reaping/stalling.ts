import { expect } from "vitest";
import { submit } from "../../src/engine/apply.ts";
import { reapTasksets } from "../../src/engine/reaper.ts";
import { runTaskset } from "../../src/engine/tasksets.ts";
import { liveUntil } from "../support/mortal.ts";
import { worldOf } from "../support/world.ts";

export const OPTIONS = { prune: true, allowReplace: true };
export const PAST_EXPIRY_MS = 5 * 3_600_000 + 60_000;

/** A world that has been through all of some files but the last, which is its `file`. */
export async function worldBefore([seed, ...files], sandboxOptions = {}) {
  // Whole pages and long sleeps make for far fewer calls.
  const world = await worldOf(seed, { latencyMs: 0, ...sandboxOptions });
  world.clock.sleep = async (ms) => world.pass(Math.max(ms, 11_000));
  for (const earlier of files.slice(0, -1)) await world.apply(earlier, OPTIONS);
  return { ...world, file: files.at(-1) };
}

/** Applies the world's file in a process that dies at a changing call: the first of a name or kind, or the nth. */
export async function applyAndDie(world, fatal, options = {}) {
  const id = await submit(world.context, await world.plan(world.file, { ...OPTIONS, ...options }), options);
  const calls = [];
  const isFatal = ({ kind, action, detail }) =>
    kind === "call" && ([calls.push(action), action].includes(fatal) || !!fatal.call?.(undefined, action, detail));
  const { died } = await liveUntil(world, isFatal, (context) => runTaskset(context, id));
  return { died, calls };
}

/** Read past any fault on listing pods. The request before brings the sandbox's nodes up to date. */
async function placesOf({ cloud, kube }) {
  await kube.get("/api/v1/namespaces");
  const { body } = await cloud.clustersNamed("prod")[0].kubernetes.send({ method: "GET", path: "/api/v1/pods" });
  return body.items.flatMap(({ metadata, spec }) =>
    spec.nodeName && metadata.ownerReferences?.[0].kind !== "DaemonSet" ? `${metadata.uid} on ${spec.nodeName}` : [],
  );
}

/** Lets the expiry pass and reaps. Expects that to end the taskset, and to take no pod from its node. */
export async function reap(world) {
  world.pass(PAST_EXPIRY_MS);
  const places = await placesOf(world);
  let scan = await reapTasksets(world.newContext());
  // A roll that EKS carried on with has got further since the worker died.
  if (scan.reaped.length === 0) {
    world.pass(PAST_EXPIRY_MS);
    scan = await reapTasksets(world.newContext());
  }
  expect(scan).toMatchObject({ reaped: { length: 1 }, problems: [] });
  // Whatever the reaper has set off has time to show.
  world.pass(60_000);
  expect(await placesOf(world)).toEqual(expect.arrayContaining(places));
  return scan.reaped[0];
}

/** The status and the record of the first task that was reaped. */
export async function reapOne(world) {
  const { status, reaping } = (await reap(world)).tasks.find((task) => task.reaping);
  return { status, ...reaping };
}

/** What daytwo has made for groups, by name. */
export function madeIn({ cloud }) {
  const { launchTemplates, autoScalingGroups } = cloud.regions[0];
  const all = [cloud.roles, cloud.instanceProfiles, launchTemplates, autoScalingGroups].flatMap((each) => [
    ...each.values(),
  ]);
  return all.flatMap(({ name, tags }) => (tags["daytwo.io/made-for"] ? name : []));
}

/** Cordons, marks and Leases. */
export async function tracesIn({ kube }) {
  const { items } = await kube.get("/apis/coordination.k8s.io/v1/leases");
  const text = JSON.stringify([await kube.nodes(), items]);
  return (
    text.match(
      /"unschedulable":true|scale-down-disabled|daytwo\.io\/(draining|cordoned|held)|"daytwo-(drain|blueprint)"/g,
    ) ?? []
  );
}
