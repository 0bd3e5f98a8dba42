import { expect } from "vitest";
import { budget, deployment } from "../sandbox/manifests.ts";
import { addonMaker, blueprint, clusterWith, configMap } from "../support/blueprints.ts";
import { group } from "../support/files.ts";
import { worldOf } from "../support/world.ts";

const small = (name, fields = {}) => group(name, { desiredCapacity: 1, availabilityZones: ["us-west-2a"], ...fields });

/** A stored taskset that rolls both kinds of group, drains, creates, deletes, and installs an add-on and a blueprint. */
export async function largeApply() {
  const before = clusterWith(
    "minimal",
    undefined,
    [small("web", { version: "1.32", desiredCapacity: 2 }), small("old")],
    {
      nodeGroups: [small("own", { version: "1.32" })],
    },
  );
  const after = [
    clusterWith("base v1", undefined, [small("web", { version: "1.33", tags: { team: "a" } }), small("new")], {
      nodeGroups: [small("own", { version: "1.33" })],
      addons: [{ name: "adot" }],
    }),
    ...blueprint("v1", addonMaker().manifests("app", [configMap("app")])),
  ];
  const world = await worldOf(before, { workloads: [deployment("api", 4), budget("api", { maxUnavailable: 2 })] });
  const id = await world.submit(after, { prune: true });

  async function expectDoneOnce({ tasks }) {
    expect(tasks.filter(({ status }) => status !== "succeeded")).toEqual([]);
    expect(await world.plan(after, { prune: true })).toMatchObject({ steps: [], refusals: [] });
    const types = [];
    const scope = { name: "prod", nodegroupName: "web" };
    for (let nextToken: string | undefined; types.length === 0 || nextToken; ) {
      const page = await world.eks.listUpdates({ ...scope, nextToken });
      for (const updateId of page.updateIds)
        types.push((await world.eks.describeUpdate({ ...scope, updateId })).update.type);
      nextToken = page.nextToken;
    }
    expect(types.filter((type) => type === "VersionUpdate")).toHaveLength(1);
    const nodes = await world.kube.nodes();
    expect(nodes.map(({ status }) => status.nodeInfo.kubeletVersion.slice(1, 5))).toEqual(["1.33", "1.33", "1.33"]);
    expect(JSON.stringify(nodes)).not.toMatch(/daytwo\.io\/|unschedulable/);
  }
  return { world, id, expectDoneOnce };
}
