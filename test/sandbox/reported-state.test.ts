import { expect, test } from "vitest";
import { sandboxOf } from "./harness.ts";
import { running } from "./kubernetes-harness.ts";
import { budget, deployment, NEVER_READY } from "./manifests.ts";
import { cluster, managed } from "./seeds.ts";

const day = (date) => new Date(date).toISOString().slice(0, 10);

async function imagesRunning({ ec2 }) {
  const { Reservations } = await ec2.describeInstances({});
  const ImageIds = Reservations.map(({ Instances }) => Instances[0].ImageId);
  const { Images } = await ec2.describeImages({ ImageIds });
  return Images.map(({ Name, CreationDate }) => `${Name} ${day(CreationDate)}`).sort();
}

test("versions have the dates of EKS's calendar", async () => {
  const { eks } = await sandboxOf(cluster());
  const { clusterVersions } = await eks.describeClusterVersions({ clusterVersions: ["1.29", "1.32"] });

  expect(
    clusterVersions.map((each) =>
      [each.versionStatus, each.status, day(each.endOfStandardSupportDate), day(each.endOfExtendedSupportDate)].join(
        " ",
      ),
    ),
  ).toEqual([
    "EXTENDED_SUPPORT extended-support 2026-03-23 2027-03-23",
    "UNSUPPORTED unsupported 2025-03-23 2026-03-23",
  ]);
});

test("health issues, the upgrade policy and Auto Mode are reported as they are set", async () => {
  const aws = await sandboxOf(cluster({ nodeGroups: [managed("web")] }));
  const [prod] = aws.cloud.clustersNamed("prod");
  const issues = [{ code: "AccessDenied", message: "No access." }];
  expect(await aws.cluster()).toMatchObject({ health: { issues: [] }, computeConfig: { enabled: false } });

  Object.assign(prod, { issues, supportType: "STANDARD", computeConfig: { enabled: true } });
  prod.nodeGroups.get("web").issues = issues;

  expect(await aws.cluster()).toMatchObject({
    status: "ACTIVE",
    health: { issues },
    upgradePolicy: { supportType: "STANDARD" },
    computeConfig: { enabled: true },
  });
  expect(await aws.group("web")).toMatchObject({ status: "DEGRADED", health: { issues } });
});

test.each([
  ["AmazonLinux2023", "1.32.3-20250501", "1.32", "amazon-eks-node-al2023-x86_64-standard-1.32-v20250501 2025-05-01"],
  ["Bottlerocket", "1.61.1-5d8e2f1a", "1.33", "bottlerocket-aws-k8s-1.33-x86_64-v1.61.1-5d8e2f1a 2026-06-01"],
  [
    "WindowsServer2022CoreContainer",
    "1.32-2025.05.17",
    "1.32",
    "Windows_Server-2022-English-Core-EKS_Optimized-1.32-2025.05.17 2025-05-17",
  ],
])("a group seeded with an old release of %s runs that image", async (amiFamily, releaseVersion, version, image) => {
  const aws = await sandboxOf(cluster({ nodeGroups: [managed("web", { amiFamily, releaseVersion })] }));

  expect(await aws.group("web")).toMatchObject({ version, releaseVersion });
  expect(await imagesRunning(aws)).toEqual([image]);
});

test("a custom image's id stands for its group's release", async () => {
  const aws = await sandboxOf(cluster({ nodeGroups: [managed("web", { ami: "ami-0123abcd" })] }));

  expect(await aws.group("web")).toMatchObject({ amiType: "CUSTOM", releaseVersion: "ami-0123abcd" });
  expect(await imagesRunning(aws)).toEqual(["custom-node 2026-01-01"]);
});

test("a half-rolled group keeps its release, and runs two images", async () => {
  const aws = await running([], [managed("web", { releaseVersion: "1.33.0-20250601" })]);

  aws.halfRoll("prod", "web");

  expect(await aws.group("web")).toMatchObject({ status: "ACTIVE", releaseVersion: "1.33.0-20250601" });
  expect((await imagesRunning(aws)).map((image) => image.split(" ")[1])).toEqual(["2025-06-01", "2026-06-18"]);
  const labels = (await aws.nodes()).map(({ metadata }) => metadata.labels["eks.amazonaws.com/nodegroup-image"]);
  expect(new Set(labels).size).toBe(2);
});

test("a patch of its status makes a Node NotReady", async () => {
  const { nodes, send } = await running([]);
  const [{ metadata }] = await nodes();
  const conditions = [{ type: "Ready", status: "False", reason: "KubeletNotReady" }];

  await send("PATCH", `/api/v1/nodes/${metadata.name}/status`, { status: { conditions } });

  expect((await nodes()).map(({ status }) => status.conditions[0].status)).toEqual(["False", "True"]);
});

test("lists from the cache come whole, with the counts of ready pods and budgets", async () => {
  const { get } = await running([
    deployment("api", 3),
    deployment("broken", 1, { annotations: NEVER_READY }),
    budget("api", { minAvailable: 2 }),
  ]);
  const cached = async (path) => (await get(`${path}?resourceVersion=0`)).items;

  expect(await cached("/api/v1/pods")).toHaveLength(4);
  expect((await cached("/apis/apps/v1/deployments")).map(({ status }) => status.readyReplicas)).toEqual([3, undefined]);
  expect(await cached("/apis/policy/v1/poddisruptionbudgets")).toMatchObject([
    { status: { disruptionsAllowed: 1, currentHealthy: 3, desiredHealthy: 2, expectedPods: 3 } },
  ]);
});
