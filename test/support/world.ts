import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { EC2 } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import { IAM } from "@aws-sdk/client-iam";
import { expect, onTestFinished } from "vitest";
import { assertFree, submit } from "../../src/engine/apply.ts";
import { Context } from "../../src/engine/context.ts";
import { readOne } from "../../src/engine/files.ts";
import { plan } from "../../src/engine/plan.ts";
import { readRequest, sealRequest } from "../../src/engine/request.ts";
import { planRetry } from "../../src/engine/retry.ts";
import { runTaskset } from "../../src/engine/tasksets.ts";
import { startSandbox } from "../../src/sandbox/index.ts";
import { clientOf } from "../sandbox/kubernetes-harness.ts";
import { IN_MEMORY, scratch, yamlOf } from "./files.ts";
import { notAllowed } from "./permissions.ts";
import { newDatabase } from "./postgres.ts";

export const UPDATE_MS = 1000;

export const desiredOf = (document) => readOne([{ name: "cluster.yaml", text: yamlOf(document) }]).desired;

/**
 * A sandbox with the cluster of a file, and daytwo's engine on a new database, both on a clock that jumps where it
 * would wait. State is read back with SDK clients of its own. The database is SQLite, unless TEST_POSTGRES is the URL of
 * a server to make it on.
 */
export async function worldOf(document, sandboxOptions = {}) {
  let now = Date.UTC(2026, 6, 1);
  const pass = (ms) => {
    now += ms;
  };
  const clock = { now: () => now, sleep: async (ms) => pass(ms) };
  const requests = [];
  const listeners = [];
  const seed = desiredOf(document);
  const sandbox = await startSandbox({
    clusters: [seed],
    clock,
    updateTimeMs: UPDATE_MS,
    // With a latency, even of nothing, pages have AWS's sizes.
    latencyMs: process.env.FULL_PAGES ? 0 : undefined,
    onRequest(request) {
      requests.push(request);
      for (const listener of listeners) listener(request);
    },
    ...sandboxOptions,
  });
  const { endpoint } = sandbox;
  const { region, name: clusterName } = seed;
  const home = scratch(IN_MEMORY).path;
  const databaseUrl = process.env.TEST_POSTGRES && (await newDatabase(process.env.TEST_POSTGRES));
  const contexts = [];
  /** Another process on the same machine, unless it is given another home. */
  const newContext = (settings = {}) => {
    const own = databaseUrl && (settings.home ?? home) === home && { databaseUrl };
    contexts.push(new Context({ endpoint, region, home, clock, ...own, ...settings }));
    return contexts.at(-1);
  };
  const close = async () => {
    await Promise.all(contexts.splice(0).map((each) => each.close()));
    await sandbox.close();
  };
  onTestFinished(close);

  const context = newContext();
  const config = { endpoint, region };
  const eks = new EKS(config);
  const ec2 = new EC2(config);
  const autoScaling = new AutoScaling(config);
  const group = async (nodegroupName) => (await eks.describeNodegroup({ clusterName, nodegroupName })).nodegroup;

  const world = {
    ...sandbox,
    close,
    context,
    newContext,
    home,
    clock,
    pass,
    eks,
    ec2,
    autoScaling,
    iam: new IAM(config),
    kube: clientOf(sandbox.kubernetesOf(clusterName)),
    group,
    cluster: async () => (await eks.describeCluster({ name: clusterName })).cluster,
    addon: async (addonName) => (await eks.describeAddon({ clusterName, addonName })).addon,
    async templateOf(name) {
      const { id, version } = (await group(name)).launchTemplate;
      const reply = await ec2.describeLaunchTemplateVersions({ LaunchTemplateId: id, Versions: [version] });
      return reply.LaunchTemplateVersions[0].LaunchTemplateData;
    },
    async autoscale(name, DesiredCapacity) {
      const AutoScalingGroupName = (await group(name)).resources.autoScalingGroups[0].name;
      await autoScaling.setDesiredCapacity({ AutoScalingGroupName, DesiredCapacity });
    },
    requests,
    onRequest: (listener) => listeners.push(listener),
    /** The changing calls so far, by name, but for those by which machines take turns. */
    changes: () =>
      requests.filter(({ mutating, action }) => mutating && !action.endsWith(" leases")).map(({ action }) => action),
    /** Every plan in every test is held to the read-only policy. */
    async plan(file, options = {}) {
      const before = requests.length;
      const made = await plan(context, desiredOf(file), options);
      expect(notAllowed(requests.slice(before), true)).toEqual([]);
      return made;
    },
    async submit(file, options = {}, on = context) {
      await assertFree(on, desiredOf(file));
      const { request } = readRequest([{ name: "cluster.yaml", text: yamlOf(file) }], options);
      return submit(on, { ...(await world.plan(file, options)), request: await sealRequest(on, request) }, options);
    },
    apply: async (file, options = {}, on = context) => runTaskset(on, await world.submit(file, options, on), options),
    /** Gives the new taskset, or nothing if nothing was left to do. It asks nobody. */
    async retry(id, options = {}, on = context) {
      const { former, plan: rest } = await planRetry(on, id);
      if (!rest || rest.steps.length + rest.refusals.length === 0) return undefined;
      const accept = [...former.accepted, ...(options.accept ?? [])];
      return runTaskset(on, await submit(on, rest, { accept, retryOf: former.id }), options);
    },
    /** Applies a file, and expects that to succeed and to leave nothing to plan. */
    async converge(file, options = {}) {
      const taskset = await world.apply(file, options);
      expect(taskset.tasks.filter(({ status }) => status !== "succeeded")).toEqual([]);
      expect(await world.plan(file, options)).toMatchObject({ steps: [], refusals: [] });
      return taskset;
    },
    /** A plan's refusals, as `path: message`. */
    refusals: async (file, options = {}) =>
      (await world.plan(file, options)).refusals.map(({ path, message }) => `${path}: ${message}`),
  };
  return world;
}

export const idsOf = ({ steps }) => steps.map(({ id }) => id);
export const statusesOf = ({ tasks }) => Object.fromEntries(tasks.map(({ id, status }) => [id, status]));
