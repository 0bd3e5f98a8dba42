import { expect, test } from "vitest";
import { volume, ZONE } from "../forecast/clusters.ts";
import { clientOf } from "../sandbox/kubernetes-harness.ts";
import { budget, daemonSet, deployment, statefulSet } from "../sandbox/manifests.ts";
import { shellWith } from "../support/cli.ts";
import { cluster, group } from "../support/files.ts";

// `apply`, on the real API server, scheduler and controllers.

const fileOf = (...managedNodeGroups) => cluster({ managedNodeGroups });

async function realShell(file, workloads) {
  const shell = await shellWith(file, { kubernetes: "real", workloads, updateTimeMs: 500 });
  const kube = clientOf(shell.kubernetesOf("prod"));
  const run = (command, next, ...flags) =>
    shell.daytwo(command, shell.write("next.yaml", next), "-o", "json", ...flags);
  const names = async (wanted = () => true) => (await kube.nodes()).filter(wanted).map(({ metadata }) => metadata.name);
  return { ...shell, kube, run, names, cordoned: () => names(({ spec }) => spec.unschedulable) };
}

test("a scale-down removes the node that was drained, and a deletion waits for its budgets", async () => {
  const ingress = deployment("ingress", 2, { terminationGracePeriodSeconds: 300 });
  const web = (desiredCapacity) => group("web", { desiredCapacity, maxSize: 5 });
  const shell = await realShell(fileOf(web(5)), [
    ingress,
    budget("ingress", { maxUnavailable: 0 }),
    deployment("api", 10),
    budget("api", { maxUnavailable: 1 }),
    daemonSet("logs"),
  ]);
  const { kube, run, names } = shell;
  const patch = (path, spec) => kube.send("PATCH", path, { spec }, "application/merge-patch+json");
  const guarded = (await kube.pods("ingress")).map(({ spec }) => spec.nodeName);
  const before = await names();
  const chosen = before.findLast((name) => !guarded.includes(name));
  await patch(`/api/v1/nodes/${chosen}`, { unschedulable: true });

  expect((await run("apply", fileOf(web(4)), "--yes")).code).toBe(0);
  await expect.poll(names).toEqual(before.filter((name) => name !== chosen));

  const prune = (...flags) => run("apply", fileOf(group("next")), "--prune", "--yes", ...flags);
  const stopped = await prune();
  const blocked = await prune("--accept", "all", "--drain-timeout", "3s");

  expect([stopped.code, stopped.json().verdict]).toEqual([3, "blocked"]);
  expect([blocked.code, blocked.json().tasks[1].error]).toEqual([
    1,
    expect.stringMatching(/shop\/ingress-.* cannot be evicted/),
  ]);
  expect([(await names()).length, await shell.cordoned()]).toEqual([6, []]);

  await patch("/apis/policy/v1/namespaces/shop/poddisruptionbudgets/ingress", { maxUnavailable: 1 });
  const done = await prune();

  expect(done.code, done.stderr).toBe(0);
  expect(done.json().tasks[0].forecast.findings.map(({ code }) => code)).toContain("eks-would-kill");
  expect(done.json().tasks[0].outcome.asForecast).toBe(true);
  await expect.poll(names).toHaveLength(2);
  expect([await kube.phases("ingress"), await kube.phases("api")].flat()).toEqual(Array(12).fill("Running"));
});

test("a roll by EKS may leave a volume's zone empty, and one by daytwo keeps the zones and the budgets", async () => {
  const zones = ["us-west-2a", "us-west-2b", "us-west-2c"];
  const web = (desiredCapacity, version) => group("web", { desiredCapacity, version, availabilityZones: zones });
  const [disk, claim] = volume("data", ZONE, zones[0]);
  const size = { storage: "1Gi" };
  const storage = [
    { ...disk, spec: { ...disk.spec, capacity: size, accessModes: ["ReadWriteOnce"] } },
    { ...claim, status: undefined, spec: { ...claim.spec, resources: { requests: size }, storageClassName: "" } },
  ];
  const search = statefulSet("search", 1, {
    volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
  });
  const own = (version) => ({
    nodeGroups: [group("own", { version, availabilityZones: zones.slice(1), labels: { pool: "own" } })],
  });
  const api = [deployment("api", 4, { nodeSelector: { pool: "own" } }), budget("api", { maxUnavailable: 1 })];
  const { kube, run, cordoned } = await realShell({ ...fileOf(web(2, "1.32")), ...own("1.32") }, [
    ...storage,
    search,
    ...api,
  ]);
  await expect.poll(() => kube.phases("search"), { timeout: 30_000 }).toEqual(["Running"]);

  const risky = await run("plan", fileOf(web(2, "1.33")));
  const done = await run("apply", fileOf(web(3, "1.33")), "--yes");

  expect([risky.code, risky.json().findings[0].code]).toEqual([3, "volume-stranded"]);
  expect(done.code, done.stderr).toBe(0);
  expect(done.json().tasks[1].outcome).toMatchObject({
    asForecast: true,
    workloads: [{ workload: "shop/search", ready: 1 }],
  });

  const rolled = await run("apply", cluster(own("1.33")), "--yes");

  expect(rolled.code, rolled.stderr).toBe(0);
  expect(rolled.json().tasks[0].outcome).toMatchObject({
    asForecast: true,
    workloads: [{ workload: "shop/api", ready: 4 }],
  });
  const pool = async () =>
    (await kube.nodes())
      .filter(({ metadata }) => metadata.labels.pool === "own")
      .map(({ metadata, status }) => `${metadata.labels[ZONE]} ${status.nodeInfo.kubeletVersion.slice(1, 5)}`)
      .sort();
  await expect.poll(pool).toEqual(["us-west-2b 1.33", "us-west-2c 1.33"]);
  expect(await cordoned()).toEqual([]);
});

test("a dead machine's cordon is taken over, but not one that someone has lifted and set again", async () => {
  const shell = await realShell(fileOf(group("web", { version: "1.32", desiredCapacity: 3 })), []);
  const patch = (name, manager, body) =>
    shell.kube.send("PATCH", `/api/v1/nodes/${name}?fieldManager=${manager}`, body, "application/merge-patch+json");
  const annotations = { "daytwo.io/draining": "ts-gone/web", "daytwo.io/cordoned": "ts-gone/web" };
  const [left, again] = await shell.names();
  for (const name of [left, again]) {
    await patch(name, "daytwo", { metadata: { annotations }, spec: { unschedulable: true } });
  }
  for (const unschedulable of [null, true]) await patch(again, "kubectl", { spec: { unschedulable } });
  shell.inject({ action: "UpdateNodegroupVersion", kind: "fail-update" });

  const { code, json } = await shell.run(
    "apply",
    fileOf(group("web", { version: "1.33", desiredCapacity: 3 })),
    "--yes",
  );

  expect([code, json().tasks[0].error]).toEqual([1, expect.stringContaining("3 of 3 nodes are still old")]);
  expect(await shell.cordoned()).toEqual([again]);
});
