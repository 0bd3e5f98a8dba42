import { expect, test } from "vitest";
import { kubeFromWithin } from "../../src/kube/in-cluster.ts";
import { followPods } from "../../src/virtual-node/pods/following.ts";
import { serverThat } from "../kube/server.ts";
import { scratch } from "../support/files.ts";
import { runtimeOf } from "./stage.ts";

const pod = (name, resourceVersion) => ({ metadata: { namespace: "shop", name, resourceVersion } });
const lines = (...events) => events.map(([type, object]) => `${JSON.stringify({ type, object })}\n`).join("");

test("from within a pod, a watch goes on where it ended, and a list makes up for one that has expired or broken", async () => {
  const answers = [
    [200, { metadata: { resourceVersion: "1" }, items: [pod("a"), pod("b")] }],
    [
      200,
      lines(["ADDED", pod("c", "2")], ["DELETED", pod("a", "3")], ["BOOKMARK", { metadata: { resourceVersion: "7" } }]),
    ],
    [200, lines(["ERROR", { code: 410 }])],
    [200, { metadata: { resourceVersion: "20" }, items: [pod("c")] }],
    [200, '{"type": "ADD'],
    [200, { metadata: { resourceVersion: "30" }, items: [] }],
  ];
  const server = await serverThat((_, count) => answers[count - 1] ?? [403, { message: "No." }]);
  const { path, write } = scratch();
  write("ca.crt", server.cert);
  write("token", "own\n");
  const { hostname, port } = new URL(server.url);
  const runtime = runtimeOf(
    kubeFromWithin({ KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port }, path),
    { resyncMs: 5 },
  );
  const told = [];
  const onChange = (key, each) => told.push(`${each ? "+" : "-"}${key.at(-1)}`);

  void followPods(runtime, { nodeName: "edge", namespace: "shop" }, { onChange, onListed: () => told.push("listed") });

  await expect.poll(() => runtime.lines.join()).toContain("does not let you watch pods");
  expect(told.join(" ")).toBe("+a +b listed +c -a -b +c listed -c listed");
  expect(server.seen.slice(0, 7).map(({ url }) => url.searchParams.get("resourceVersion"))).toEqual([
    null,
    "1",
    "7",
    null,
    "20",
    null,
    "30",
  ]);
  const [{ url, headers }] = server.seen;
  expect([url.pathname + url.search, headers.authorization]).toEqual([
    "/api/v1/namespaces/shop/pods?fieldSelector=spec.nodeName%3Dedge",
    "Bearer own",
  ]);
  expect(kubeFromWithin({})).toBeUndefined();
});
