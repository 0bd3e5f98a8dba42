import { describe, expect, test } from "vitest";
import { addressesOf } from "../../src/forecast/capacity/addresses.ts";
import { capacityFindings } from "../../src/forecast/capacity/findings.ts";
import { peakOf } from "../../src/forecast/capacity/machines.ts";

const STANDARD = "L-1216C47A";
const STANDARD_SPOT = "L-34B43A08";
const GPU = "L-DB2E81BA";
const ZONES = ["a", "b", "c", "d"];
const TYPES = {
  "t3.small": { vcpus: 2, interfaces: 3, addressesPerInterface: 4 },
  "m5.large": { vcpus: 2, interfaces: 3, addressesPerInterface: 10 },
  "m5.xlarge": { vcpus: 4, interfaces: 4, addressesPerInterface: 15 },
  "g5.xlarge": { vcpus: 4, interfaces: 4, addressesPerInterface: 15 },
};

/** Its nodes go round its subnets. Each takes 2 vCPUs and 20 addresses. */
const group = (name, size, fields = {}) => ({
  name,
  size,
  managed: true,
  instanceTypes: ["m5.large"],
  subnets: ["subnet-a", "subnet-b", "subnet-c"],
  updateStrategy: "DEFAULT",
  updateConfig: {},
  spot: false,
  instanceIds: Array.from({ length: size }, (_, at) => `i-${name}-${at}`),
  ...fields,
});

/** `spare` is what is left of the Standard On-Demand quota. */
function cloudOf(groups, { spare = 900, free = {}, quotas = {}, offerings = {}, ...rest } = {}) {
  const instances = groups.flatMap(({ instanceIds, subnets, instanceTypes: [type] }) =>
    instanceIds.map((id, at) => [id, { type, zone: subnets[at % subnets.length].at(-1) }]),
  );
  const roomy = { limit: 1000, used: 0 };
  return {
    groups,
    instanceTypes: TYPES,
    instances: Object.fromEntries(instances),
    subnets: Object.fromEntries(ZONES.map((zone) => [`subnet-${zone}`, { zone, free: free[zone] ?? 4000 }])),
    controlPlaneSubnets: ["subnet-a", "subnet-b"],
    ipv6: false,
    cni: { isAddon: true },
    offerings: { ...Object.fromEntries(Object.keys(TYPES).map((type) => [type, ZONES])), ...offerings },
    quotas: { [STANDARD]: { limit: 100 + spare, used: 100 }, [STANDARD_SPOT]: roomy, [GPU]: roomy, ...quotas },
    unread: [],
    ...rest,
  };
}

const roll = (name, fields = {}) => ({ kind: "roll", group: name, ...fields });
const scale = (name, desired) => ({ kind: "scale", group: name, desired });
const create = (name, size, fields = {}) => ({
  kind: "create",
  group: name,
  definition: group(name, size, { instanceIds: [], ...fields }),
});
const UPGRADE = { kind: "upgrade-control-plane" };
const found = (...input) =>
  capacityFindings(...input).map(({ severity, code, objects }) => [severity, code, ...objects].join(" "));

describe("the vCPU quota", () => {
  const over = (severity, name = "web", code = STANDARD) => `${severity} vcpu-quota-exceeded ${name} ${code}`;

  test.each([
    [12, []],
    [11, [over("risk")]],
    [2, [over("risk")]],
    [1, [over("blocker")]],
  ])("a lone node in three zones surges by up to 12 vCPUs and at least 2, with %i to spare", (spare, expected) => {
    expect(found(cloudOf([group("web", 1)], { spare }), [roll("web")])).toEqual(expected);
  });

  test("the finding has the figures, and offers the strategy that needs no room", () => {
    const [{ message, fix }] = capacityFindings(cloudOf([group("web", 1)], { spare: 2 }), [roll("web")]);
    expect(message).toMatch(
      /up to 6 nodes, 7 at the peak.* 12 more vCPUs.*On-Demand Standard quota is 102 .* 100 are in use/,
    );
    expect(fix).toMatch(/L-1216C47A to 112 .*updateStrategy=MINIMAL/);
  });

  test("a minimal roll needs no room, but cannot relaunch above the quota", () => {
    const groups = [group("web", 3, { updateStrategy: "MINIMAL" })];
    expect(found(cloudOf(groups, { spare: 0, free: { a: 0 } }), [roll("web")])).toEqual([]);
    expect(found(cloudOf(groups, { spare: -1 }), [roll("web")])).toEqual([over("blocker")]);
  });

  test("the peak follows the zones, the pace and the strategy", () => {
    const peak = (size, fields) => peakOf(group("web", size, fields), cloudOf([]));
    expect([peak(6), peak(0), peak(6, { updateStrategy: "MINIMAL" })]).toEqual([12, 0, 6]);
    expect(peak(40, { updateConfig: { maxUnavailablePercentage: 25 } })).toBe(50);
  });

  test("each class, and Spot, has a quota of its own", () => {
    const full = cloudOf([], { spare: 0 });
    const changes = [create("gpu", 2, { instanceTypes: ["g5.xlarge"] }), create("cheap", 2, { spot: true })];
    expect(found(full, changes)).toEqual([]);
    const quotas = { [GPU]: { limit: 7, used: 0 }, [STANDARD_SPOT]: { limit: 3, used: 0 } };
    expect(found(cloudOf([], { quotas }), changes)).toEqual([
      over("blocker", "gpu", GPU),
      over("blocker", "cheap", STANDARD_SPOT),
    ]);
  });

  test("Spot may take the largest of its types, and On-Demand takes the first", () => {
    const cloud = cloudOf([], { spare: 4, quotas: { [STANDARD_SPOT]: { limit: 4, used: 0 } } });
    const instanceTypes = ["m5.large", "m5.xlarge"];
    expect(found(cloud, [create("web", 2, { instanceTypes })])).toEqual([]);
    expect(found(cloud, [create("web", 2, { instanceTypes, spot: true })])).toEqual([
      over("risk", "web", STANDARD_SPOT),
    ]);
  });

  test("each change meets what those before it took and freed", () => {
    const cloud = cloudOf([group("old", 3), group("web", 3)], { spare: 6 });
    const remove = { kind: "delete", group: "old" };
    expect(found(cloud, [create("new", 3), scale("web", 4)])).toEqual([over("blocker")]);
    expect(found(cloud, [create("new", 3), remove, scale("web", 6)])).toEqual([]);
    expect(found(cloud, [create("new", 3), scale("old", 1), scale("web", 5)])).toEqual([]);
    expect(found(cloud, [create("new", 3), scale("old", 1), scale("web", 6)])).toEqual([over("blocker")]);
  });

  test("a roll goes at the pace that an earlier step set, and is reported once", () => {
    const cloud = cloudOf([group("web", 9)], { spare: 12 });
    const faster = { kind: "configure", group: "web", updateConfig: { maxUnavailable: 7 } };
    expect(found(cloud, [roll("web"), faster])).toEqual([]);
    expect(found(cloud, [faster, roll("web"), roll("web")])).toEqual([over("risk")]);
  });

  test("a replacement peaks at twice the group, in the new group's type", () => {
    const replace = { kind: "replace", group: "web" };
    const larger = { ...replace, definition: group("web", 3, { instanceTypes: ["m5.xlarge"] }) };
    const at = (spare, change) => found(cloudOf([group("web", 3)], { spare }), [change]);
    expect([at(6, replace), at(18, larger)]).toEqual([[], []]);
    expect([at(5, replace), at(17, larger)]).toEqual([[over("blocker")], [over("blocker")]]);
  });

  test("groups that roll at once may peak at once", () => {
    const at = (spare) => cloudOf([group("web", 3), group("api", 3)], { spare });
    const together = [roll("web", { alongside: ["api"] }), roll("api", { alongside: ["web"] })];
    expect(found(at(12), [roll("web"), roll("api")])).toEqual([]);
    expect(found(at(24), together)).toEqual([]);
    expect(found(at(23), together)).toEqual([over("risk"), over("risk", "api")]);
    expect(capacityFindings(at(23), together)[0].fix).toContain("--parallel 1");
  });

  test.each([
    ["quota", undefined, STANDARD],
    ["use", { limit: 100 }, "instances"],
  ])("an unread %s is unknown, but only to a change that needs room", (_, quota, what) => {
    const cloud = cloudOf([group("web", 3)], { quotas: { [STANDARD]: quota }, unread: [{ what, reason: "Denied." }] });
    expect(capacityFindings(cloud, [roll("web")])).toMatchObject([
      { code: "vcpu-quota-unknown", severity: "unknown", message: expect.stringContaining("Denied.") },
    ]);
    expect(found(cloud, [scale("web", 2), { kind: "delete", group: "web" }])).toEqual([]);
  });
});

describe("addresses", () => {
  const short = (severity, zone = "a") => `${severity} subnet-addresses-short web subnet-${zone}`;
  const web = [group("web", 3)];

  test.each([
    [40, []],
    [39, [short("risk")]],
    [20, [short("risk")]],
    [19, [short("blocker")]],
  ])("a roll needs room in each subnet, whatever the others have: %i free", (a, expected) => {
    expect(found(cloudOf(web, { free: { a } }), [roll("web")])).toEqual(expected);
  });

  test("a full subnet in a zone with no node does not block a roll", () => {
    expect(found(cloudOf([group("web", 1)], { free: { c: 0 } }), [roll("web")])).toEqual([short("risk", "c")]);
  });

  test("a second subnet in the zone takes what the first cannot", () => {
    const cloud = cloudOf([group("web", 1, { subnets: ["subnet-a", "second-a"] })], { free: { a: 0 } });
    cloud.subnets["second-a"] = { zone: "a", free: 40 };
    expect(found(cloud, [roll("web")])).toEqual([]);
  });

  test("scaling up is at risk from one full subnet, and blocked when all together lack room", () => {
    const at = (free) => found(cloudOf(web, { free }), [scale("web", 6)]);
    expect(at({ a: 20, b: 20, c: 20 })).toEqual([]);
    expect(at({ a: 0, b: 20, c: 40 })).toEqual([short("risk")]);
    expect(at({ a: 19, b: 20, c: 39 })).toEqual([short("blocker")]);
  });

  test("new nodes run as many pods as the old, apart from finished ones and those on the host's network", () => {
    const pods = (count, fields = {}) => Array(count).fill({ nodeName: "n", phase: "Running", spec: {}, ...fields });
    const withPods = (count) => ({
      nodes: [{ name: "n", instanceId: "i-web-0" }],
      owners: [],
      pods: [...pods(count), ...pods(3, { phase: "Succeeded" }), ...pods(3, { spec: { hostNetwork: true } })],
    });
    const cloud = cloudOf(web, { free: { a: 40 } });
    expect(found(cloud, [roll("web")], withPods(9))).toEqual([]);
    expect(found(cloud, [roll("web")], withPods(10))).toEqual([short("risk")]);
  });

  test("only the nodes count with IPv6, and where pods get their addresses elsewhere", () => {
    const at = (a, facts, workloads) => found(cloudOf(web, { free: { a }, ...facts }), [roll("web")], workloads);
    const unchecked = ["note pod-addresses-unchecked web"];
    const daemons = (...names) => ({ nodes: [], pods: [], owners: names.map((name) => ({ kind: "DaemonSet", name })) });
    expect([at(2, { ipv6: true }), at(0, { ipv6: true })]).toEqual([[], [short("blocker")]]);
    expect(at(2, { cni: { customNetworking: true } })).toEqual(unchecked);
    expect(at(2, { cni: {} }, daemons("cilium"))).toEqual(unchecked);
    expect(at(2, { cni: {} }, daemons("cilium", "aws-node"))).toEqual([short("blocker")]);
  });

  test.each([
    ["t3.small", 0, {}, 4],
    ["t3.small", 5, {}, 12],
    ["t3.small", 5, { warmAddresses: 1, minimumAddresses: 1 }, 8],
    ["t3.small", 0, { warmAddresses: 2, minimumAddresses: 5 }, 7],
    ["m5.large", 27, {}, 30],
    ["m5.large", 5, { warmInterfaces: 0 }, 10],
    ["m5.large", 17, { prefixes: true }, 49],
  ])("a %s with %i pods and the settings %j takes %i", (type, pods, cni, expected) => {
    expect(addressesOf(TYPES[type], pods, cni, false)).toBe(expected);
  });

  test("the control plane needs five in each of its subnets, after the steps before it", () => {
    const blocked = ["blocker control-plane-addresses-short subnet-b"];
    expect(found(cloudOf([], { free: { b: 5, c: 0 } }), [UPGRADE])).toEqual([]);
    expect(found(cloudOf([], { free: { b: 4 } }), [UPGRADE, UPGRADE])).toEqual(blocked);
    expect(found(cloudOf([], { free: { b: 24 } }), [create("web", 3), UPGRADE])).toEqual(blocked);
  });

  test("a subnet that is gone blocks whatever needs it", () => {
    const cloud = cloudOf(web);
    delete cloud.subnets["subnet-b"];
    expect(found(cloud, [roll("web"), UPGRADE])).toEqual([
      "blocker subnet-missing web subnet-b",
      "blocker subnet-missing subnet-b",
    ]);
  });
});

describe("offerings", () => {
  const subnets = ZONES.map((zone) => `subnet-${zone}`);
  const cloud = cloudOf([], { offerings: { "g5.xlarge": ["a", "b", "c"] } });
  const gpu = (fields) => [create("gpu", 2, { instanceTypes: ["g5.xlarge"], ...fields })];

  test("a zone that lacks the type blocks a creation, and the usable subnets are named", () => {
    expect(capacityFindings(cloud, gpu({ subnets }))).toEqual([
      {
        code: "instance-type-not-offered",
        severity: "blocker",
        objects: ["gpu", "d"],
        message: expect.stringContaining("g5.xlarge in d"),
        fix: expect.stringMatching(
          /only subnet-a \(a\), subnet-b \(b\), subnet-c \(c\), .*may still have none to spare/,
        ),
      },
    ]);
    expect(found(cloud, gpu())).toEqual([]);
  });

  test("another type that the zone offers makes it a note", () => {
    const changes = gpu({ subnets, instanceTypes: ["g5.xlarge", "m5.xlarge"] });
    expect(found(cloud, changes)).toEqual(["note instance-type-partly-offered gpu"]);
  });

  test("unread offerings matter only in zones where the group has no node", () => {
    const unread = cloudOf([group("web", 3)], { offerings: { "m5.large": undefined } });
    expect(found(unread, [roll("web")])).toEqual([]);
    expect(found(unread, [create("new", 1)])).toEqual(["unknown instance-offerings-unknown new"]);
  });

  test("a type whose size is unread is unknown", () => {
    expect(found(cloudOf([], { instanceTypes: {} }), [create("new", 1)])).toEqual([
      "unknown instance-type-unknown new",
    ]);
  });
});
