import { expect, test } from "vitest";
import { keepLease } from "../../src/kube/lease.ts";
import { clientOf, serverThat } from "./server.ts";

const heldBy = (holderIdentity, ageMs = 0) => ({
  metadata: { annotations: { "daytwo.io/for": "web" } },
  spec: { holderIdentity, leaseDurationSeconds: 60, renewTime: new Date(Date.now() - ageMs).toISOString() },
});

test.each([
  ["read", "GET", 0],
  ["renewed", "PUT", 30_000],
])("a process that freezes as its Lease is %s does not go by that answer", async (_, frozenAt, ageMs) => {
  let isTaken = false;
  const server = await serverThat(({ method, url }) => {
    if (url.pathname === "/version") return [200, {}];
    if (isTaken) return method === "GET" ? [200, heldBy("other")] : [409, {}];
    isTaken = method === frozenAt;
    if (isTaken) kube.clock.time += 120_000;
    return [200, heldBy("own", ageMs)];
  });
  const kube = clientOf(server);
  await kube.get("/version");

  expect(await keepLease(kube, { name: "turn", holder: "own", share: "web" })).toBe(false);
});
