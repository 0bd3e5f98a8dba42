import { onTestFinished } from "vitest";
import { Sealer } from "../../src/tasksets/sealing.ts";
import { Store } from "../../src/tasksets/store.ts";

export const arnOf = (name, region = "us-west-2", account = "111122223333") =>
  `arn:aws:eks:${region}:${account}:cluster/${name}`;

const step = (id) => ({
  id,
  operation: "nodegroup.tags",
  target: id,
  effect: "in-place",
  reversible: true,
  disruptive: false,
  after: [],
  changes: [],
  notes: [],
  input: { of: id },
  sensitive: id === "secret",
});

export const planOn = (name, region = "us-west-2", account = "111122223333") => ({
  cluster: { name, region, account, arn: arnOf(name, region, account) },
  steps: ["web", "secret", "api"].map(step),
  verdict: "safe",
  findings: [],
  request: "sealed files",
});

export const times = (count, work) => Promise.all(Array.from({ length: count }, (_, index) => work(index)));

/** A store on a new database and a clock that stands still. `newDatabase` gives what opens it, any number of times. */
export async function storeOn(newDatabase) {
  const open = await newDatabase();
  let now = Date.UTC(2026, 6, 1);
  const clock = { now: () => now };
  const db = await open();
  onTestFinished(() => db.destroy());
  const store = new Store(db, new Sealer("", "k".repeat(32)), clock);
  const end = async (id, status = "succeeded") => (await store.claim(id, "ender")).finish(status, []);
  return {
    db,
    open,
    store,
    end,
    now: clock.now,
    pass(ms) {
      now += ms;
    },
    create: (name = "prod", origin = {}) => store.create(planOn(name), [], origin),
    show: async (id) => (await store.list({ id }))[0],
    ids: async (filter) => (await store.list(filter)).map(({ id }) => id),
  };
}

export async function pauseIt(store, id) {
  const paused = { worker: null, lease_until: 0, status: "paused", reason: "Why not." };
  await (await store.claim(id, "pauser")).write([["web", { status: "paused" }]], paused, { action: "paused" });
}
