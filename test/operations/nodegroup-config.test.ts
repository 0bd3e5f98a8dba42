import { expect, test } from "vitest";
import { cluster, group, withWeb } from "../support/files.ts";
import { idsOf, worldOf } from "../support/world.ts";

const taint = (key, effect, value = undefined) => ({ key, value, effect });
const EKSCTL_LABELS = { "alpha.eksctl.io/cluster-name": "prod", "alpha.eksctl.io/nodegroup-name": "web" };

test("labels that are listed are the whole truth, but for eksctl's own", async () => {
  const world = await worldOf(withWeb({ labels: { keep: "1", change: "1", drop: "1" } }));

  await world.converge(withWeb({ labels: { keep: "1", change: "2", constructor: "new" } }));

  expect((await world.group("web")).labels).toEqual({ ...EKSCTL_LABELS, keep: "1", change: "2", constructor: "new" });
});

test("labels, taints and tags that are left out are left alone, and empty ones are cleared", async () => {
  const world = await worldOf(withWeb({ labels: { a: "1" }, taints: [taint("a", "NoSchedule")], tags: { a: "1" } }));

  expect(idsOf(await world.plan(withWeb({ labels: null })))).toEqual([]);
  await world.converge(withWeb({ labels: {}, taints: [], tags: {} }));

  const { labels, taints = [], tags } = await world.group("web");
  expect([labels, taints, tags.a]).toEqual([EKSCTL_LABELS, [], undefined]);
});

test("a taint's value and effect change, and one key can have two effects", async () => {
  const world = await worldOf(withWeb({ taints: [taint("a", "NoSchedule", "1"), taint("b", "NoSchedule")] }));

  await world.converge(
    withWeb({ taints: [taint("a", "NoSchedule", "2"), taint("a", "NoExecute"), taint("b", "PreferNoSchedule")] }),
  );

  const shown = (await world.group("web")).taints.map(({ key, value = "", effect }) => `${key}=${value}:${effect}`);
  expect(shown.sort()).toEqual(["a=2:NO_SCHEDULE", "a=:NO_EXECUTE", "b=:PREFER_NO_SCHEDULE"]);
});

test("a taint that evicts waits for the new group, even across an upgrade", async () => {
  const world = await worldOf(withWeb());
  const managedNodeGroups = [group("web", { taints: [taint("old", "NoExecute")] }), group("next")];

  const { steps } = await world.plan(cluster({ version: "1.34", managedNodeGroups }));

  expect(steps.find(({ id }) => id === "nodegroup.config:web").after).toContain("nodegroup.create:next");
});

test("the pace of a roll is set before the first roll", async () => {
  const world = await worldOf(withWeb({ version: "1.32" }));
  const file = withWeb({ updateConfig: { maxUnavailablePercentage: 50 }, labels: { a: "1" } }, { version: "1.34" });

  const { tasks } = await world.converge(file);

  const ofWeb = tasks.filter(({ target }) => target === "web").map(({ id }) => id);
  expect(ofWeb).toEqual(["nodegroup.config:web", "nodegroup.roll:web", "nodegroup.config:web:2"]);
  expect((await world.group("web")).updateConfig).toMatchObject({ maxUnavailablePercentage: 50 });
});

test("tags change, while those of the tools, the autoscaler and the cluster stay", async () => {
  const rest = { metadata: { tags: { org: "shop" } } };
  const world = await worldOf(withWeb({ tags: { a: "1", b: "1", "k8s.io/cluster-autoscaler/prod": "owned" } }, rest));
  const { a: _, b: __, ...others } = (await world.group("web")).tags;

  await world.converge(withWeb({ tags: { a: "2", c: "" } }));

  expect(others).toMatchObject({ org: "shop", "alpha.eksctl.io/nodegroup-name": "web" });
  expect((await world.group("web")).tags).toEqual({ ...others, a: "2", c: "" });
});

test.each([
  [{ labels: { "node-role.kubernetes.io/web": "true" } }, /labels.node-role.kubernetes.io\/web: .*under kubernetes.io/],
  [{ labels: { empty: "" } }, /labels.empty: .*without a value/],
  [{ tags: { "aws:mine": "1" } }, /tags.aws:mine: AWS keeps/],
  [{ tags: { note: "a;b" } }, /tags.note: EKS takes only/],
  [{ tags: Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`t${n}`, "1"])) }, /AWS allows 50/],
])("what EKS would reject is refused in the plan: %#", async (fields, refusal) => {
  const world = await worldOf(withWeb());

  expect(await world.refusals(withWeb(fields))).toEqual([expect.stringMatching(refusal)]);
});
