import { expect, test } from "vitest";
import { refusal, sandboxOf } from "./harness.ts";
import { cluster, managed } from "./seeds.ts";

const amazonLinux = (version, variant, leaf = "image_id") =>
  `/aws/service/eks/optimized-ami/${version}/amazon-linux-${variant}/recommended/${leaf}`;

test.each([
  [amazonLinux("1.36", "2023/arm64/nvidia"), /^amazon-eks-node-al2023-arm64-nvidia-1\.36-v\d{8}$/],
  [amazonLinux("1.18", "2-gpu"), /^amazon-eks-gpu-node-1\.18-v\d{8}$/],
  ["/aws/service/bottlerocket/aws-k8s-1.33-fips/arm64/latest/image_id", /^bottlerocket-aws-k8s-1\.33-fips-aarch64-v1/],
  ["/aws/service/ami-windows-latest/Windows_Server-2022-English-Core-EKS_Optimized-1.33/image_id", /Optimized-1\.33-/],
])("%s names an image that exists", async (Name, imageName) => {
  const { ssm, ec2 } = await sandboxOf([]);
  const { Parameter } = await ssm.getParameter({ Name });

  expect((await ec2.describeImages({ ImageIds: [Parameter.Value] })).Images[0].Name).toMatch(imageName);
});

test.each([
  [undefined, amazonLinux("1.33", "2023/x86_64/standard", "release_version")],
  ["Bottlerocket", "/aws/service/bottlerocket/aws-k8s-1.33/x86_64/latest/image_version"],
])("a group of the family %s is seeded at the release that SSM recommends", async (amiFamily, Name) => {
  const aws = await sandboxOf(cluster({ nodeGroups: [managed("web", { amiFamily })] }));

  expect((await aws.group("web")).releaseVersion).toBe((await aws.ssm.getParameter({ Name })).Parameter.Value);
});

test("Amazon Linux 2 ends at 1.32, and 2023 starts at 1.23", async () => {
  const { ssm } = await sandboxOf([]);
  const missing = [amazonLinux("1.22", "2023/x86_64/standard"), amazonLinux("1.33", "2")];
  const present = [amazonLinux("1.23", "2023/x86_64/standard"), amazonLinux("1.32", "2")];

  const { Parameters, InvalidParameters } = await ssm.getParameters({ Names: [...missing, ...present] });

  expect([Parameters.map(({ Name }) => Name), InvalidParameters]).toEqual([present, missing]);
  expect(await refusal(ssm.getParameter({ Name: missing[0] }))).toMatch(/^400 ParameterNotFound/);
});

test("no more than ten parameters can be read at once", async () => {
  const { ssm } = await sandboxOf([]);

  expect(await refusal(ssm.getParameters({ Names: [..."abcdefghijk"] }))).toMatch(/^400 ValidationException/);
});
