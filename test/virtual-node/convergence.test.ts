import { expect, test } from "vitest";
import { isReady } from "../support/connector.ts";
import { edgeStage, MINUTE, podOf } from "./stage.ts";

const NAMES = ["gate", "dock"];
const SEEDS = [1, 2, 3, 4, 5];
const HUBS = { "room to spare": 100, "room for one more": NAMES.length + 1 };

/** Picks from a list, in the same order for the same seed. */
function picker(seed) {
  let state = seed * 7919;
  return (list) => {
    state = (state * 48_271) % 2_147_483_647;
    return list[state % list.length];
  };
}

const asked = ({ metadata: { uid, annotations }, spec }) =>
  `${uid} ${spec.containers[0].image} ${annotations.priority}`;
const held = ({ labels, priority, content }) =>
  `${labels["daytwo-uid"]} ${content.modulesContent.$edgeAgent["properties.desired"].modules.sensor.settings.image} ${priority}`;

test.each(Object.keys(HUBS).flatMap((room) => SEEDS.map((seed) => [room, seed])))(
  "after edits, restarts, outages and lost answers, a hub with %s has just what the pods ask for (seed %i)",
  async (room, seed) => {
    const pick = picker(seed);
    const devices = NAMES.map((site) => ({ id: site, tags: { site } }));
    const stage = await edgeStage({ devices, maxDeployments: HUBS[room], firstMetricsMs: MINUTE });
    const { hub, pass } = stage;
    const pods = new Map();
    let { edge } = stage;
    let uids = 0;

    function edit(name) {
      const uid = pods.get(name)?.metadata.uid ?? `uid-${++uids}`;
      const containers = [{ name: "sensor", image: pick(["a", "b", "c"]) }];
      pods.set(name, podOf(name, { uid, containers, annotations: { priority: pick(["10", "10", "5"]) } }));
    }
    function restart() {
      edge.stop();
      edge = stage.start();
    }
    /** As a kubelet's resync would. What fails is tried again at the next. */
    async function resync() {
      for (const pod of pods.values()) await edge.update(pod);
      for (const pod of await edge.pods()) if (!pods.has(pod.metadata.name)) await edge.delete(pod);
    }
    const events = [
      ...[edit, edit, edit, edit, edit, edit, restart],
      (name) => pods.delete(name),
      () => hub.setOutage(pick(["unavailable", "reset", undefined, undefined, undefined])),
      () => hub.loseNextAnswer(pick(["PUT", "DELETE"])),
    ];

    for (let step = 0; step < 30; step++) {
      pick(events)(pick(NAMES));
      await resync().catch((error) => expect(error.trouble).toBe("transient"));
      await pass(pick([0, 4000, 10_000, 30_000]));
    }
    hub.setOutage(undefined);
    await pass(MINUTE);
    await resync().catch((error) => expect(error.trouble).toBe("transient"));
    await pass(12 * MINUTE);

    expect(hub.deployments().map(held).sort()).toEqual([...pods.values()].map(asked).sort());
    for (const pod of pods.values()) expect(isReady({ status: await edge.status(pod) })).toBe(true);
    const times = hub.calls.map(({ at }) => at);
    expect(Math.min(...times.slice(20).map((at, index) => at - times[index]))).toBeGreaterThan(MINUTE);
  },
);
