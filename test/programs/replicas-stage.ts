import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import { startSandbox } from "../../src/sandbox/index.ts";
import { withWeb } from "../support/files.ts";
import { adminToken, environmentOf } from "../support/replicas.ts";
import { API, withOwn } from "../support/self-managed.ts";
import { clientOf } from "../support/server.ts";
import { desiredOf } from "../support/world.ts";

/** A cluster whose name begins with `own` has a group that daytwo rolls itself. EKS rolls those of the others. */
const fileOf = (name, version) => (name.startsWith("own") ? withOwn : withWeb)({ version }, { metadata: { name } });

/** A sandbox with clusters that are due for a roll, and what a replica needs to work on them. */
export async function stageWith(names, databaseUrl = undefined) {
  const traps = new Set();
  const changes = [];
  const sandbox = await startSandbox({
    clusters: names.map((name) => desiredOf(fileOf(name, "1.32"))),
    workloads: API,
    latencyMs: 0,
    updateTimeMs: 300,
    async hold({ action, mutating }, url) {
      const cluster = names.find((name) => url.includes(`/${name}/`));
      if (mutating) changes.push({ action, cluster });
      for (const trap of traps) await trap(action, cluster);
    },
  });
  const home = mkdtempSync(join(tmpdir(), "daytwo-test-"));
  const env = environmentOf(sandbox, home, databaseUrl);
  const token = await adminToken(env);
  const api = ({ url }) => clientOf(url, token);
  const roll = (replica, name, headers = {}) => api(replica).apply(fileOf(name, "1.33"), "", headers);

  return {
    sandbox,
    env,
    api,
    roll,
    /** Every changing call so far. */
    changes,

    /**
     * Starts a cluster's roll, and gives its id once the sandbox has a call of it. That is held, and takes effect on
     * `release`. A call is let by unless `workerOn` finds a worker, since a plan makes some of the same.
     */
    async rollUntil(replica, name, fatal, workerOn = async () => true) {
      let [caught, release] = [];
      const catching = new Promise((resolve) => (caught = resolve));
      const released = new Promise((resolve) => (release = resolve));
      const trap = async (action, cluster) => {
        const worker = action === fatal && cluster === name && (await workerOn(name));
        if (!worker || !traps.delete(trap)) return;
        caught(worker);
        await released;
      };
      traps.add(trap);
      const { status, body } = await roll(replica, name);
      expect(status, JSON.stringify(body)).toBe(202);
      return { id: body.id, name, worker: await catching, release };
    },

    /** Waits for the end, and then goes by the sandbox's own record. */
    async expectRolledOnce(replica, { id, name }) {
      expect(await api(replica).settled(id), name).toMatchObject({ status: "succeeded" });
      const [{ nodeGroups, kubernetes }] = sandbox.cloud.clustersNamed(name);
      const items = async (path) => (await kubernetes.send({ method: "GET", path })).body.items;
      const nodes = await items("/api/v1/nodes");
      expect(nodes.map(({ status }) => status.nodeInfo.kubeletVersion.slice(0, 5))).toEqual(["v1.33", "v1.33"]);
      expect(JSON.stringify(nodes)).not.toMatch(/daytwo\.io\/|unschedulable/);
      expect(await items("/apis/coordination.k8s.io/v1/leases")).toEqual([]);
      if (name.startsWith("own")) {
        const groups = [...sandbox.cloud.regions[0].autoScalingGroups.values()];
        // As in an undisturbed roll: the two that it began with, their successors, and a spare in the third zone.
        expect(groups.find(({ kubelet }) => kubelet?.cluster === name).launches).toBe(5);
      } else {
        expect(nodeGroups.get("web").updates).toMatchObject([{ type: "VersionUpdate", status: "Successful" }]);
        expect(changes.filter(({ action, cluster }) => cluster === name && action === ROLL)).toHaveLength(1);
      }
    },

    async close() {
      await sandbox.close();
      rmSync(home, { recursive: true, force: true });
    },
  };
}

export const ROLL = "UpdateNodegroupVersion";
export const EVICTION = "create pods/eviction";
