import { role } from "../engine/edits.ts";
import { budget, deployment } from "../sandbox/manifests.ts";
import { addonMaker, blueprint, clusterWith, configMap, ON_SYSTEM } from "../support/blueprints.ts";
import { cluster, group, rafay, withWeb } from "../support/files.ts";
import { share, withOwn } from "../support/self-managed.ts";

// What the crash matrix applies. `does` is the plan's operations, and `files` gives the cluster before and after.
// One plan does for all of a case's runs, unless it `plansAnew`, since the plan depends on the sandbox's port.

const KEY = "arn:aws:kms:us-west-2:111122223333:key/11111111-2222-3333-4444-555555555555";
const API = [deployment("api", 3), budget("api", { maxUnavailable: 1 })];
const SECRETS = ["a", "b"].map((name) => ({ apiVersion: "v1", kind: "Secret", metadata: { name, namespace: "shop" } }));
const ONE = { desiredCapacity: 1 };

const from = (file, ...edits) => edits.map((edit) => file(edit));
const inRafay = (spec) => rafay(cluster(), spec);
const withCredentials = (name) => [inRafay({ cloudCredentials: name }), role("old"), role("new")];
const withAgent = (version, placement = undefined) => [
  clusterWith(`base ${version}`, placement),
  ...blueprint(version, addonMaker().manifests("agent", [deployment("agent", 1), configMap(version)], { version })),
];

export const CLUSTER = {
  "an upgrade": { does: ["cluster.upgrade"], files: () => from(cluster, {}, { version: "1.34" }) },
  "private access and a narrower public one": {
    does: ["cluster.endpoints"],
    files: () => [
      cluster(),
      cluster({ vpc: { clusterEndpoints: { privateAccess: true }, publicAccessCIDRs: ["203.0.113.0/24"] } }),
    ],
  },
  "a key, with the Secrets written again": {
    does: ["cluster.encryption"],
    workloads: SECRETS,
    files: () => [inRafay(), rafay(cluster({ secretsEncryption: { keyARN: KEY, encryptExistingSecrets: true } }))],
  },
  "an OIDC provider": { does: ["cluster.oidc"], files: () => from(cluster, {}, { iam: { withOIDC: true } }) },
  "a label for another": {
    does: ["cluster.labels"],
    files: () => from(inRafay, { labels: { env: "dev" } }, { labels: { tier: "1" } }),
  },
  "other credentials": {
    does: ["cluster.credentials"],
    plansAnew: true,
    files: () => from(withCredentials, "old", "new"),
  },
  "an upgrade among steps that run at once": {
    does: ["cluster.oidc", "nodegroup.scale", "cluster.upgrade", "nodegroup.config", "addon.create"],
    files: () => [
      withWeb(ONE),
      withWeb(
        { labels: { a: "1" } },
        { version: "1.34", iam: { withOIDC: true }, addons: [{ name: "metrics-server" }] },
      ),
    ],
  },
  "a new add-on": {
    does: ["addon.create"],
    files: () => from(cluster, {}, { addons: [{ name: "metrics-server" }] }),
  },
  "an add-on's values": {
    does: ["addon.update"],
    files: () => from(cluster, {}, { addons: [{ name: "coredns", configurationValues: "replicaCount: 3" }] }),
  },
  "a blueprint's next version": {
    does: ["cluster.blueprint"],
    files: () => [clusterWith("minimal"), withAgent("v1"), withAgent("v2")],
  },
  "a placement": {
    does: ["cluster.placement"],
    files: () => [clusterWith("minimal"), withAgent("v1"), withAgent("v1", ON_SYSTEM)],
  },
};

/** What both kinds of group have. `file` gives a cluster with one group, and `list` is where the file keeps it. */
const ofEitherKind = (file, list) => ({
  "a new group": {
    does: ["nodegroup.create"],
    plansAnew: true,
    files: () => [cluster(), file({ ...ONE, iam: { withAddonPolicies: { ebs: true } } })],
  },
  "a tag for another": {
    does: ["nodegroup.tags"],
    files: () => from(file, { ...ONE, tags: { a: "1" } }, { ...ONE, tags: { b: "2" } }),
  },
  "a scale-up": { does: ["nodegroup.scale"], files: () => from(file, ONE, { desiredCapacity: 2 }) },
  "a scale-down below the minimum": {
    does: ["nodegroup.drain", "nodegroup.scale"],
    workloads: API,
    files: () => from(file, { desiredCapacity: 3, minSize: 3 }, { ...ONE, maxSize: 2 }),
  },
  "a deletion": {
    does: ["nodegroup.drain", "nodegroup.delete"],
    workloads: API,
    files: () =>
      from((groups) => cluster({ [list]: groups }), [group("old"), group("next", ONE)], [group("next", ONE)]),
  },
  "a deletion of a group that daytwo made": {
    does: ["nodegroup.drain", "nodegroup.delete"],
    plansAnew: true,
    files: () => [cluster(), file(ONE), cluster({ [list]: [] })],
  },
  "a roll to the next version": {
    does: ["nodegroup.roll"],
    workloads: API,
    files: () => from(file, { version: "1.32" }, { version: "1.33" }),
  },
});

export const MANAGED = {
  ...ofEitherKind(withWeb, "managedNodeGroups"),
  "labels and taints": {
    does: ["nodegroup.config"],
    files: () =>
      from(
        withWeb,
        { ...ONE, labels: { a: "1" }, taints: [{ key: "x", effect: "NoSchedule" }] },
        { ...ONE, labels: { b: "2" }, taints: [{ key: "x", effect: "PreferNoSchedule" }] },
      ),
  },
  "a roll to a new version of the template": {
    does: ["nodegroup.roll"],
    workloads: API,
    files: () =>
      from((motd) => withWeb({ ...ONE, amiFamily: "Bottlerocket", bottlerocket: { settings: { motd } } }), "a", "b"),
  },
};

export const SELF_MANAGED = {
  ...ofEitherKind(withOwn, "nodeGroups"),
  "a move to Spot": {
    does: ["nodegroup.spot"],
    workloads: API,
    files: () =>
      from(
        (mix) => withOwn({ instancesDistribution: { instanceTypes: ["m5.large"], ...mix } }),
        share(100),
        share(0, 1),
      ),
  },
};

export const REPLACEMENT = {
  "a move to Spot": {
    does: ["nodegroup.create", "nodegroup.drain", "nodegroup.delete"],
    plansAnew: true,
    workloads: API,
    files: () => from(withWeb, ONE, { ...ONE, spot: true }),
  },
};
