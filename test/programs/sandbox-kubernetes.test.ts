import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { eksToken } from "../../src/aws/eks-token.ts";
import { systemClock } from "../../src/model/clock.ts";
import { sandboxOf } from "../sandbox/harness.ts";
import { clientOf, namesOf, running } from "../sandbox/kubernetes-harness.ts";
import { budget, daemonSet, deployment, evictionAnswers, evictionWorkloads } from "../sandbox/manifests.ts";
import { cluster, managed } from "../sandbox/seeds.ts";
import { daytwo, start } from "../support/cli.ts";
import { scratch } from "../support/files.ts";

const PATIENCE = { timeout: 60_000, interval: 200 };
const CLUSTER_FILE = JSON.stringify({
  apiVersion: "eksctl.io/v1alpha5",
  kind: "ClusterConfig",
  metadata: { name: "prod", region: "us-west-2" },
  managedNodeGroups: [{ name: "web" }],
});

test("kubectl works against the Kubernetes in memory", async () => {
  const folder = scratch();
  const script = `
    kubectl create --validate=false -f "$1"
    kubectl scale -n shop deploy/web --replicas=3
    kubectl patch -n shop pdb/web -p '{"spec":{"minAvailable":2}}'
    kubectl delete -n shop ds/agent
    kubectl cordon -l topology.kubernetes.io/zone=us-west-2b >/dev/null
    kubectl drain -l topology.kubernetes.io/zone=us-west-2a --dry-run=server >/dev/null
    kubectl get nodes,pods,deploy,rs,sts,ds,jobs,pdb,pv,pvc,sc,csinodes,validatingwebhookconfigurations -A -o json >&2`;

  const { code, stdout, stderr } = await daytwo(
    [
      "sandbox",
      "--from",
      "-",
      "--workloads",
      folder.write("app.json", JSON.stringify([deployment("web", 1), daemonSet("agent")])),
    ].concat([
      "--",
      "sh",
      "-ec",
      script,
      "sh",
      folder.write("budget.json", JSON.stringify(budget("web", { minAvailable: 1 }))),
    ]),
    { input: CLUSTER_FILE, env: { HOME: folder.path } },
  );

  expect({ code, stdout }, stderr).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/created.*scaled.*patched.*deleted/s),
  });
  const ofKind = (kind) => JSON.parse(stderr).items.filter((item) => item.kind === kind);
  expect(ofKind("Pod")).toHaveLength(3);
  expect(ofKind("Node").filter(({ spec }) => spec.unschedulable)).toHaveLength(1);
  expect(ofKind("PodDisruptionBudget")[0].status).toMatchObject({ desiredHealthy: 2, disruptionsAllowed: 1 });
});

test("a real cluster answers evictions as the one in memory does, and its nodes roll, fail to roll and go", async () => {
  const nodeGroups = [managed("web", { version: "1.32", availabilityZones: ["us-west-2a"], desiredCapacity: 1 })];
  const workloads = [...evictionWorkloads, daemonSet("agent")];
  const aws = await sandboxOf([cluster({ nodeGroups }), cluster({ name: "other" })], {
    kubernetes: "real:prod",
    workloads,
    clock: systemClock,
    updateTimeMs: 500,
  });
  const kube = clientOf({ ...aws.kubernetesOf("prod"), token: await eksToken(aws, "prod") });
  const web = { clusterName: "prod", nodegroupName: "web" };
  const budgets = "/apis/policy/v1/namespaces/shop/poddisruptionbudgets";
  // For a pod with two budgets the real controller counts only one afresh, whichever it finds first.
  const isAlone = ({ spec }) => spec.selector.matchLabels.app !== "twice";
  const allowed = async (client) =>
    (await client.get(budgets)).items
      .filter(isAlone)
      .map(({ metadata, status }) => [
        metadata.name,
        status.disruptionsAllowed,
        status.desiredHealthy,
        status.expectedPods,
      ]);
  async function roll() {
    const { update } = await aws.eks.updateNodegroupVersion(web);
    const look = async () =>
      (await aws.eks.describeUpdate({ name: "prod", nodegroupName: "web", updateId: update.id })).update;
    await expect.poll(async () => (await look()).status, PATIENCE).not.toBe("InProgress");
    return look();
  }

  expect((await clientOf(aws.kubernetesOf("other")).get("/version")).gitVersion).toMatch(/sandbox/);
  expect((await kube.get("/version")).goVersion).toMatch(/^go/);
  expect(await kube.tryEvictions()).toEqual(evictionAnswers);
  expect(await allowed(kube)).toEqual(await allowed(await running(workloads)));

  const [old] = namesOf(await kube.nodes());
  expect((await roll()).errors).toMatchObject([{ errorCode: "PodEvictionFailure", resourceIds: [old] }]);
  expect(namesOf(await kube.nodes())).toEqual([old]);

  await kube.send("DELETE", budgets);
  expect((await roll()).status).toBe("Successful");
  expect((await kube.nodes()).map(({ status }) => status.nodeInfo.kubeletVersion)).toEqual([
    expect.stringMatching(/^v1\.33/),
  ]);
  await expect.poll(() => kube.phases("spare"), PATIENCE).toEqual(["Running", "Running"]);

  await aws.eks.deleteNodegroup(web);
  await expect.poll(() => kube.phases("spare"), PATIENCE).toEqual(["Pending", "Pending"]);
});

test("a Node with a virtual kubelet of its own is left to it, and so are its pods", async () => {
  const kube = await running([], [managed("web")], { kubernetes: "real", clock: systemClock, updateTimeMs: 200 });
  const pods = "/api/v1/namespaces/default/pods";
  const nodes = { own: { "daytwo.io/virtual-kubelet": "true" }, played: {} };
  for (const [name, annotations] of Object.entries(nodes)) {
    await kube.send("POST", "/api/v1/nodes", { metadata: { name, labels: { type: "virtual-kubelet" }, annotations } });
    const spec = { nodeName: name, containers: [{ name: "app", image: "app" }] };
    await expect
      .poll(async () => (await kube.send("POST", pods, { metadata: { name }, spec })).status, PATIENCE)
      .toBe(201);
  }
  const phases = async () => (await kube.get(pods)).items.map(({ metadata, status }) => [metadata.name, status.phase]);
  const leases = async () => (await kube.get("/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases")).items;
  const renewal = async () => (await leases()).find(({ metadata }) => metadata.name === "played")?.spec.renewTime;

  await expect.poll(phases, PATIENCE).toContainEqual(["played", "Running"]);
  for (const name of Object.keys(nodes)) await kube.send("DELETE", `${pods}/${name}`);
  const first = await renewal();
  await expect.poll(renewal, PATIENCE).not.toBe(first);

  expect(await phases()).toEqual([["own", "Pending"]]);
  expect(namesOf(await leases())).not.toContain("own");
  expect(namesOf(await kube.nodes())).toContain("own");
});

test("the command starts once the workloads run, and a sandbox that is killed leaves nothing behind", async () => {
  const [folder, temporary] = [scratch(), scratch()];
  const manifests = folder.write("app.json", JSON.stringify(deployment("web", 2)));
  const script = "kubectl get pods -A --no-headers && kill -9 $PPID";

  const { stdout } = await daytwo(
    ["sandbox", "--from", "-", "--workloads", manifests, "--kubernetes", "real", "--", "sh", "-c", script],
    {
      input: CLUSTER_FILE,
      env: { HOME: folder.path, TMPDIR: temporary.path },
    },
  );

  expect(stdout.match(/1\/1 +Running/g)).toHaveLength(2);
  // The folder is removed only after a program has ended.
  await expect
    .poll(() => readdirSync(temporary.path).filter((name) => name.includes("kubernetes")), PATIENCE)
    .toEqual([]);
  await expect
    .poll(
      async () =>
        (
          await start("sh", ["-c", 'grep -ls -e "$0" /proc/[0-9]*/cmdline | wc -l', `${temporary.path}/[d]aytwo`])
        ).stdout.trim(),
      PATIENCE,
    )
    .toBe("0");
});

test("a missing program is named, with its packages", async () => {
  const { code, stderr } = await daytwo(["sandbox", "--from", "-", "--kubernetes", "real"], {
    input: CLUSTER_FILE,
    env: { PATH: scratch().path },
  });

  expect(code).toBe(1);
  expect(stderr).toMatch(/needs etcd, kube-apiserver.* kubernetes-server and etcd/s);
});
