import { expect, test } from "vitest";
import { cluster } from "../support/files.ts";
import { worldOf } from "../support/world.ts";

test("EKS rejects endpoint settings and keys that it cannot take", async () => {
  const keyARN = "arn:aws:kms:us-west-2:111122223333:alias/eks";
  const { eks } = await worldOf(cluster({ secretsEncryption: { keyARN } }));

  for (const [resourcesVpcConfig, said] of [
    [{ endpointPublicAccess: true }, "already at the desired"],
    [{ endpointPublicAccess: false }, "cannot be false"],
    [{ publicAccessCidrs: ["10.1.0.0/16", "8.0.0.0/5"] }, "not allowed in publicAccessCidrs: [10.1.0.0/16]"],
    [{ publicAccessCidrs: ["::/0"] }, "invalid in publicAccessCidrs"],
    [{ endpointPrivateAccess: true, subnetIds: ["subnet-1"] }, "subnetIds"],
  ]) {
    await expect(eks.updateClusterConfig({ name: "prod", resourcesVpcConfig })).rejects.toThrow(said);
  }
  const encryptionConfig = [{ resources: ["secrets"], provider: { keyArn: keyARN } }];
  await expect(eks.associateEncryptionConfig({ clusterName: "prod", encryptionConfig })).rejects.toThrow(
    "already enabled",
  );
});
