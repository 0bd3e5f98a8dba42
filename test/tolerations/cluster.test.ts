import { expect, test } from "vitest";
import { strandedWorkloads } from "../../src/tolerations/cluster.ts";
import { NEW_TOLERATION } from "../../src/tolerations/taints.ts";
import { clientOf, kubeconfigOf, listing, serverThat } from "../kube/server.ts";
import { daytwo, shellWith } from "../support/cli.ts";
import { scratch, withWeb } from "../support/files.ts";

const OLD = { key: "azure.com/iotedge", operator: "Exists" };

function workload(kind, name, { tolerations = [OLD], owner = undefined, status = undefined } = {}) {
  const [apiVersion, ownerKind] = owner?.split(" ") ?? [];
  const ownerReferences = owner && [{ apiVersion, kind: ownerKind, name: "boss", controller: true }];
  const template = { metadata: { labels: { name } }, spec: { tolerations, containers: [{ name, image: "edge" }] } };
  const body = {
    Pod: { spec: template.spec },
    PodTemplate: { template },
    CronJob: { spec: { jobTemplate: { spec: { template } } } },
  }[kind] ?? { spec: { selector: { matchLabels: { name } }, template } };
  return { kind, metadata: { namespace: "default", name, ownerReferences }, ...body, status };
}

const namesIn = async (objects, denied = []) => {
  const { workloads, unread } = await strandedWorkloads(clientOf(await serverThat(listing(objects, denied))));
  return [workloads.map(({ name }) => name), unread.map(({ resource }) => resource)];
};

test("every kind is read", async () => {
  const kinds = "Deployment StatefulSet DaemonSet ReplicaSet ReplicationController CronJob Job Pod PodTemplate".split(
    " ",
  );
  expect(await namesIn(kinds.map((kind) => workload(kind, kind)))).toEqual([kinds, []]);
});

test("what is migrated, finished or made by a kind that was read is left out", async () => {
  const objects = [
    workload("Pod", "both", { tolerations: [OLD, NEW_TOLERATION] }),
    workload("Pod", "everything", { tolerations: [OLD, { operator: "Exists" }] }),
    workload("Pod", "none", { tolerations: null }),
    workload("Pod", "done", { status: { phase: "Succeeded" } }),
    workload("Job", "complete", { status: { conditions: [{ type: "Complete", status: "True" }] } }),
    workload("ReplicaSet", "deployed", { owner: "apps/v1 Deployment" }),
    workload("Pod", "other-provider", { tolerations: [OLD, { ...NEW_TOLERATION, value: "aci" }] }),
    workload("Pod", "of-a-namesake", { owner: "apps.kruise.io/v1 StatefulSet" }),
    workload("Pod", "of-the-unread", { owner: "apps/v1 DaemonSet" }),
  ];
  expect(await namesIn(objects, ["daemonsets"])).toEqual([
    ["other-provider", "of-a-namesake", "of-the-unread"],
    ["daemonsets"],
  ]);
});

test("a pod that was never scheduled is listed once its owner has been migrated", async () => {
  const waiting = workload("Pod", "waiting", { owner: "apps/v1 StatefulSet" });
  const running = {
    ...workload("Pod", "running", { owner: "apps/v1 StatefulSet" }),
    spec: { tolerations: [OLD], nodeName: "edge" },
  };
  const under = (tolerations) => namesIn([workload("StatefulSet", "boss", { tolerations }), waiting, running]);
  expect([await under([OLD]), await under([NEW_TOLERATION])]).toEqual([
    [["boss"], []],
    [["waiting"], []],
  ]);
});

test("a check does not pass on a toleration that it cannot change, or on a pipe that brought nothing", async () => {
  const patch = "- { op: add, path: /spec/tolerations/-, value: { key: azure.com/iotedge } }\n";
  const endings = await Promise.all(
    [patch, ""].map((input) => daytwo(["migrate-tolerations", "--check", "-"], { input })),
  );
  expect(endings).toMatchObject([
    { code: 1, stdout: expect.stringContaining("1 warning") },
    { code: 1, stderr: expect.stringContaining("It is empty") },
  ]);
});

test("a misspelt namespace is an error", async () => {
  const kube = clientOf(await serverThat(() => [404, { message: "not found" }]));
  await expect(strandedWorkloads(kube, "egde")).rejects.toThrow("no namespace egde");
});

test("an EKS cluster is only read, and fails a check", async () => {
  const shell = await shellWith(withWeb(), {
    workloads: [{ apiVersion: "apps/v1", ...workload("Deployment", "edge") }],
  });
  const { code, json } = await shell.daytwo(
    "migrate-tolerations",
    "--cluster",
    "prod",
    "-n",
    "default",
    "--check",
    "-o",
    "json",
  );
  const workloads = [{ namespace: "default", kind: "Deployment", name: "edge", owner: null }];
  expect([code, json(), shell.changes()]).toEqual([1, { workloads, unread: [] }, []]);
});

test("a bare --cluster says what it reads, and a kind that is denied is never nothing to do", async () => {
  const server = await serverThat(listing([], ["jobs"]));
  const env = { KUBECONFIG: scratch().write("config", kubeconfigOf(server)) };
  const { code, stdout, stderr } = await daytwo(["migrate-tolerations", "--cluster"], { env });
  expect([code, stdout]).toEqual([1, "The list is incomplete: jobs could not be read.\n"]);
  expect(stderr).toContain(`the context here, at ${server.url}`);
});
