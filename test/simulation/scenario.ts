import { budget, deployment, NEVER_READY } from "../sandbox/manifests.ts";

const MINUTE = 60_000;
const sized = (name, desiredCapacity) => ({ name, desiredCapacity, minSize: 0, maxSize: 3, version: "1.32" });

/** For each edit: how likely it is, the group that it needs, and what it lays over the file. */
const EDITS = {
  "managed roll": [3, "web", { web: { version: "1.33" } }],
  "managed scale-down": [3, "web", { web: { desiredCapacity: 1 } }],
  "managed deletion": [2, "web", { web: null }],
  "managed creation": [2, undefined, { added: sized("added", 1) }],
  "managed config": [1, "web", { web: { labels: { tier: "web" }, tags: { team: "shop" } } }],
  replacement: [2, "web", { web: { spot: true, version: "1.33" } }],
  "self-managed roll": [4, "own", { own: { version: "1.33" } }],
  "self-managed scale-down": [2, "own", { own: { desiredCapacity: 1 } }],
  "self-managed deletion": [2, "own", { own: null }],
  "self-managed creation": [1, undefined, { ownAdded: sized("own-added", 1) }],
  "control plane upgrade": [1, undefined, { body: { version: "1.34" } }],
  endpoints: [1, undefined, { body: { vpc: { clusterEndpoints: { privateAccess: true, publicAccess: true } } } }],
  "add-on": [1, undefined, { body: { addons: [{ name: "metrics-server" }] } }],
};

function fileOf({ body, web, added, own, ownAdded }) {
  const [managedNodeGroups, nodeGroups] = [
    [web, added],
    [own, ownAdded],
  ].map((groups) => groups.filter(Boolean));
  const { version = "1.33", ...rest } = body ?? {};
  return {
    apiVersion: "eksctl.io/v1alpha5",
    kind: "ClusterConfig",
    metadata: { name: "prod", region: "us-west-2", version },
    availabilityZones: ["us-west-2a", "us-west-2b"],
    ...rest,
    managedNodeGroups,
    nodeGroups,
  };
}

function drawFiles(edits, random) {
  const needed = edits.map((name) => EDITS[name][1]);
  const before = {};
  for (const name of ["web", "own"]) {
    const shrinks = edits.some((edit) => edit.endsWith("scale-down") && EDITS[edit][1] === name);
    if (needed.includes(name)) before[name] = sized(name, random.between(1, 2) + Number(shrinks));
  }
  const after = { ...before };
  for (const [part, change] of edits.flatMap((name) => Object.entries(EDITS[name][2]))) {
    after[part] = change && after[part] !== null ? { ...after[part], ...change } : null;
  }
  // The pods need somewhere to go.
  if (!after.web && !after.own) {
    const spare = before.web ? "own" : "web";
    if (before[spare]) after.added ??= sized("added", 1);
    else after[spare] = before[spare] = sized(spare, 1);
  }
  // A new group takes the control plane's version, and one that is pinned behind it would refuse the upgrade.
  for (const [part, group] of Object.entries(after)) {
    if (group?.version === "1.32" && (!before[part] || after.body?.version))
      after[part] = { ...group, version: undefined };
  }
  return { before: fileOf(before), after: fileOf(after) };
}

/** A cluster, an edit of its file, and how daytwo is asked to apply that. */
export function drawScenario(random) {
  const weights = Object.fromEntries(Object.entries(EDITS).map(([name, [weight]]) => [name, weight]));
  const count = Number(random.weighted({ 1: 14, 2: 5, 3: 1 }));
  const edits = [...new Set(Array.from({ length: count }, () => random.weighted(weights)))];
  const pods = random.weighted({ quick: 5, slow: 3, blocked: 2 });
  return {
    edits,
    ...drawFiles(edits, random),
    pods,
    workloads: [
      deployment("api", random.between(2, 3), pods === "slow" ? { annotations: NEVER_READY } : {}),
      budget("api", { maxUnavailable: pods === "blocked" ? 0 : 1 }),
    ],
    updateTimeMs: random.pick([4000, 15_000, MINUTE]),
    expiry: random.pick([4, 20, 300]) * MINUTE,
    options: {
      prune: true,
      allowReplace: true,
      accept: ["all"],
      parallel: random.between(1, 2),
      drainTimeout: random.pick([20_000, MINUTE]),
      forceEviction: pods === "blocked" && random.chance(0.3),
    },
  };
}
