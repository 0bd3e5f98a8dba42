import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { Fleet } from "../../src/engine/fleet.ts";
import { fleetStatus } from "../../src/engine/status.ts";
import { lister } from "../../src/fleet/list.ts";
import { startSandbox } from "../../src/sandbox/index.ts";
import { desiredOf } from "../support/world.ts";

export const OLD_RELEASE = "1.33.0-20250601";
export const CUSTOM_AMI = "ami-0123456789abcdef0";

/** A sandbox with AWS's page sizes, on a clock that jumps where it would wait. Each read has a cold cache. */
async function start(documents, options) {
  let now = Date.UTC(2026, 6, 1);
  const clock = {
    now: () => now,
    sleep: async (ms) => {
      now += ms;
    },
  };
  const requests = [];
  const onRequest = ({ action }) => requests.push(action);
  const sandbox = await startSandbox({
    clusters: documents.map(desiredOf),
    clock,
    latencyMs: 0,
    onRequest,
    ...options,
  });
  const config = { endpoint: sandbox.endpoint, region: "us-west-2" };
  const fleet = (settings = {}) => new Fleet({ ...config, clock, ...settings });
  const record = (name = "prod") => sandbox.cloud.clustersNamed(name)[0];
  return {
    ...sandbox,
    clock,
    requests,
    fleet,
    record,
    autoScaling: new AutoScaling(config),
    scalingGroup: (name) => record().nodeGroups.get(name).autoScalingGroup,
    visit: (look, settings = {}) => fleet(settings).visit("prod", look),
    list: (asked = {}, settings = {}) => fleet(settings).visit("prod", lister(asked)),
    status: (asked = {}, settings = {}) => fleetStatus(fleet(settings), asked),
    /** Until the test ends. */
    fail: (kind, action, times = undefined) => onTestFinished(sandbox.inject({ kind, action, times })),
  };
}

/** One sandbox for all the tests of a file or a suite, which leave it as they found it. */
export function sharedFleet(documents, options = {}) {
  const world = {};
  beforeAll(async () => void Object.assign(world, await start(documents, options)));
  afterAll(() => world.close());
  return world;
}

export async function ownFleet(documents, options = {}) {
  const world = await start(documents, options);
  onTestFinished(() => world.close());
  return world;
}

/** Sets fields of one of the sandbox's records, until the test ends. */
export function alter(record, fields) {
  const before = Object.fromEntries(Object.keys(fields).map((key) => [key, record[key]]));
  Object.assign(record, fields);
  onTestFinished(() => void Object.assign(record, before));
}

export const byName = (rows, pick) => Object.fromEntries(rows.map((row) => [row.name, pick(row)]));
export const namesOf = (rows) => rows.map(({ name }) => name);
