import { expect, test } from "vitest";
import { eksToken } from "../../src/aws/eks-token.ts";
import { sandboxOf } from "./harness.ts";
import { clientOf, namesOf, PODS, running } from "./kubernetes-harness.ts";
import { barePod, budget, deployment, evictionAnswers, evictionWorkloads } from "./manifests.ts";
import { cluster, managed } from "./seeds.ts";

const LEASES = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
const minutesAgo = (minutes) => new Date(Date.now() - minutes * 60_000).toISOString().replace(/[-:]|\.\d+/g, "");

test.each([
  [200, {}],
  [200, { "X-Amz-Date": minutesAgo(10) }],
  [401, { "X-Amz-Date": minutesAgo(16) }],
  [401, { Action: "AssumeRole" }],
  [401, { "X-Amz-SignedHeaders": "host" }],
  [401, { "x-k8s-aws-id": "prod" }],
  [401, { "X-Amz-Signature": "" }],
])("the endpoint that EKS describes answers %i to a token with %j", async (status, changes) => {
  const aws = await running([]);
  const { endpoint, certificateAuthority } = await aws.cluster();
  const url = new URL(Buffer.from((await eksToken(aws, "prod")).split(".")[1], "base64url").toString());
  for (const [key, value] of Object.entries(changes)) url.searchParams.set(key, value);
  const token = `k8s-aws-v1.${Buffer.from(url.href).toString("base64url")}`;

  const client = clientOf({ url: endpoint, ca: atob(certificateAuthority.data), token });

  expect((await client.send("GET", "/api/v1/nodes")).status).toBe(status);
});

test("each cluster has its own objects, and its own context", async () => {
  const seeds = [cluster({ nodeGroups: [managed("web")] }), cluster({ name: "test" })];
  const aws = await sandboxOf(seeds, { workloads: [deployment("web", 1)] });

  expect(namesOf(JSON.parse(aws.kubeconfig).contexts.map((metadata) => ({ metadata })))).toEqual(["prod", "test"]);
  expect(await clientOf(aws.kubernetesOf("prod")).phases("web")).toEqual(["Running"]);
  expect(await clientOf(aws.kubernetesOf("test")).phases("web")).toEqual(["Pending"]);
});

test("lists come in tiny pages, and can be narrowed", async () => {
  const kube = await running(["a", "b", "c"].map((name) => barePod(name)));

  const first = await kube.get("/api/v1/pods?limit=500");
  const second = await kube.get(`/api/v1/pods?limit=500&continue=${first.metadata.continue}`);

  expect([namesOf(first.items), namesOf(second.items), second.metadata.continue]).toEqual([
    ["a", "b"],
    ["c"],
    undefined,
  ]);
  const narrowed = async (query) => namesOf((await kube.get(`/api/v1/pods?${new URLSearchParams(query)}`)).items);
  expect(await narrowed({ labelSelector: "app in (a, b),app!=a,!other" })).toEqual(["b"]);
  expect(await narrowed({ fieldSelector: `spec.nodeName=${first.items[1].spec.nodeName}` })).toEqual(["b"]);
  expect((await kube.get("/api/v1/namespaces/default/pods")).items).toEqual([]);
  expect((await kube.get("/api/v1/pods?fieldSelector=spec.other%3Dx")).reason).toBe("BadRequest");
  expect((await kube.get("/apis/karpenter.sh/v1/nodepools")).reason).toBe("NotFound");
});

test("a write that is behind the times is a conflict", async () => {
  const { send, get } = await running([]);
  const { body: lease } = await send("POST", LEASES, { metadata: { name: "lock" }, spec: { holderIdentity: "a" } });
  const path = `${LEASES}/lock`;
  const { resourceVersion } = lease.metadata;

  expect((await send("POST", LEASES, { metadata: { name: "lock" } })).body.reason).toBe("AlreadyExists");
  expect((await send("PUT", path, { ...lease, spec: { holderIdentity: "b" } })).status).toBe(200);
  expect((await send("PUT", path, { ...lease, spec: { holderIdentity: "c" } })).body.reason).toBe("Conflict");
  expect((await send("PATCH", path, { metadata: { resourceVersion }, spec: null })).status).toBe(409);
  expect((await send("PATCH", path, [], "application/json-patch+json")).status).toBe(415);
  expect((await send("DELETE", path, { preconditions: { uid: "another" } })).status).toBe(409);
  expect((await get(path)).spec).toEqual({ holderIdentity: "b" });
  expect((await send("DELETE", path, { preconditions: { uid: lease.metadata.uid } })).status).toBe(200);
  expect((await get(path)).reason).toBe("NotFound");
});

test("evictions follow budgets", async () => {
  const kube = await running(evictionWorkloads);

  expect(await kube.tryEvictions()).toEqual(evictionAnswers);
  expect((await kube.evict((await kube.pods("tight"))[0])).body.details.causes).toEqual([
    { reason: "DisruptionBudget", message: "The disruption budget tight needs 1 healthy pods and has 1 currently" },
  ]);
});

test("only a real eviction of the right pod removes it, and spends the budget", async () => {
  const kube = await running([
    barePod("a"),
    { ...barePod("a"), metadata: { ...barePod("a").metadata, name: "b" } },
    budget("a", { minAvailable: 1 }),
  ]);
  const [first, second] = await kube.pods("a");

  expect((await kube.evict(first, { dryRun: ["All"] })).status).toBe(201);
  expect((await kube.evict(first, { preconditions: { uid: "another" } })).status).toBe(409);
  expect((await kube.evict(first, { preconditions: { uid: first.metadata.uid } })).status).toBe(201);
  expect((await kube.evict(first)).status).toBe(404);
  expect((await kube.evict(second)).status).toBe(429);
});

test("requests are reported and can be struck, but the sandbox's own are not", async () => {
  const requests = [];
  const kube = await running([barePod("a")], undefined, { onRequest: (request) => requests.push(request) });
  const [pod] = await kube.pods("a");
  await kube.evict(pod, {}, "?dryRun=All");
  kube.inject({ action: "list pods", kind: "deny", times: 1 });
  kube.inject({ action: "create pods/eviction", kind: "lose-reply" });

  expect(await kube.get(PODS)).toMatchObject({ code: 403, reason: "Forbidden" });
  await expect(kube.evict(pod)).rejects.toThrow();
  expect(await kube.pods("a")).toEqual([]);
  expect(requests.slice(0, 4)).toEqual([
    { service: "kubernetes", action: "list pods", mutating: false },
    { service: "kubernetes", action: "create pods/eviction", mutating: false },
    { service: "kubernetes", action: "list pods", mutating: false },
    { service: "kubernetes", action: "create pods/eviction", mutating: true },
  ]);
});
