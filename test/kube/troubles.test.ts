import { expect, test } from "vitest";
import { refusal } from "../../src/kube/errors.ts";
import { evict } from "../../src/kube/eviction.ts";
import { clientOf, serverThat } from "./server.ts";

const POD = { metadata: { namespace: "shop", name: "a" } };
const evicting = async (status, body) => evict(clientOf(await serverThat(() => [status, body])), POD);

test.each([
  [429, { message: "Cannot evict pod as it would violate the pod's disruption budget." }],
  [
    500,
    { message: "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support." },
  ],
  [500, { message: 'Internal error occurred: failed calling webhook "guard": context deadline exceeded' }],
])("an eviction that gets %i %j is refused", async (status, body) => {
  expect(await evicting(status, body)).toMatchObject({ reason: expect.stringContaining(body.message) });
});

test.each([
  [429, "Too many requests, please try again later."],
  [500, { message: "etcdserver: leader changed" }],
  [504, { message: "Timeout: request did not complete within the allotted timeout" }],
  [404, "<html>Not Found</html>"],
  [403, "<html>Blocked</html>"],
  [302, ""],
  [200, '{"kind":"Sta'],
])("an eviction that gets %i %j is neither refused nor done", async (status, body) => {
  await expect(evicting(status, body)).rejects.toMatchObject({ trouble: "transient" });
});

test("the API server's plain words for an unknown path mean that it is not there, and its Retry-After is kept", () => {
  expect(refusal("get /apis/a/v1", { status: 404, text: "404 page not found" }).trouble).toBe("not-found");
  expect(refusal("list pods", { status: 429, text: "Too many requests", retryAfter: "8" }).retryAfterMs).toBe(8000);
});
