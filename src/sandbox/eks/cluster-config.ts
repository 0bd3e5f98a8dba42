import { BlockList, isIPv4 } from "node:net";
import { z } from "zod";
import { findKey } from "../kms/keys.ts";
import { type Routes, route } from "../wire/rest-json.ts";
import { invalidParameter, invalidRequest } from "./errors.ts";
import { clientRequestToken, clusterNamed, idempotent, ofCluster } from "./requests.ts";
import { requireIdleCluster, startUpdate } from "./updates.ts";

const MAX_RANGES = 40;
const SABOTAGE = { code: "Unknown", message: "The update could not be applied." } as const;
/** Not those for documentation, which the guide's own examples use. */
const RESERVED = `10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16
  198.18.0.0/15 224.0.0.0/4 240.0.0.0/4`.split(/\s+/);

function isReserved(range: string): boolean {
  const [address = "", bits] = range.split("/");
  return RESERVED.some((block) => {
    const [start = "", size] = block.split("/");
    const list = new BlockList();
    list.addSubnet(start, Number(size));
    return Number(bits) >= Number(size) && list.check(address);
  });
}

/** Every cluster here is an IPv4 one. */
function checkRanges(ranges: readonly string[]): void {
  const invalid = ranges.filter((range) => !/\/([12]?\d|3[0-2])$/.test(range) || !isIPv4(range.replace(/\/\d+$/, "")));
  if (invalid.length > 0)
    throw invalidParameter(`The following CIDRs are invalid in publicAccessCidrs: [${invalid.join(", ")}]`);
  const reserved = ranges.filter(isReserved);
  if (reserved.length > 0)
    throw invalidParameter(`The following CIDRs are not allowed in publicAccessCidrs: [${reserved.join(", ")}]`);
  if (ranges.length > MAX_RANGES) throw invalidParameter(`publicAccessCidrs can hold at most ${MAX_RANGES} CIDRs`);
}

const endpointAccess = z.strictObject({
  endpointPublicAccess: z.boolean().optional(),
  endpointPrivateAccess: z.boolean().optional(),
  publicAccessCidrs: z.array(z.string()).min(1).optional(),
});

const encryption = z.strictObject({
  resources: z.tuple([z.literal("secrets")]).optional(),
  provider: z.strictObject({ keyArn: z.string() }),
});

export const clusterConfigRoutes: Routes = {
  UpdateClusterConfig: route(
    "POST /clusters/{clusterName}/update-config",
    ofCluster.extend({ resourcesVpcConfig: endpointAccess, clientRequestToken }),
    idempotent(({ clusterName, resourcesVpcConfig: wanted }, call) => {
      const cluster = clusterNamed(call, clusterName);
      requireIdleCluster(cluster);
      checkRanges(wanted.publicAccessCidrs ?? []);
      const vpc = { ...cluster.vpc, ...wanted };
      const { endpointPublicAccess, endpointPrivateAccess, publicAccessCidrs } = vpc;
      if (!endpointPublicAccess && !endpointPrivateAccess)
        throw invalidParameter("Private and public endpoint access cannot be false");
      const stateOf = (each: typeof vpc): string =>
        [each.endpointPublicAccess, each.endpointPrivateAccess, each.publicAccessCidrs.toSorted()].join();
      if (stateOf(vpc) === stateOf(cluster.vpc)) {
        throw invalidParameter(
          `Cluster is already at the desired configuration with endpointPrivateAccess: ${endpointPrivateAccess} , ` +
            `endpointPublicAccess: ${endpointPublicAccess}, and Public Endpoint Restrictions: [${publicAccessCidrs.join(", ")}]`,
        );
      }
      return startUpdate(call, cluster, {
        type: "EndpointAccessUpdate",
        params: {
          EndpointPublicAccess: endpointPublicAccess,
          EndpointPrivateAccess: endpointPrivateAccess,
          PublicAccessCidrs: publicAccessCidrs,
        },
        finish(sabotaged) {
          if (sabotaged) return SABOTAGE;
          Object.assign(cluster.vpc, wanted);
          return undefined;
        },
      });
    }),
  ),

  AssociateEncryptionConfig: route(
    "POST /clusters/{clusterName}/encryption-config/associate",
    ofCluster.extend({ encryptionConfig: z.tuple([encryption]), clientRequestToken }),
    idempotent(({ clusterName, encryptionConfig }, call) => {
      const cluster = clusterNamed(call, clusterName);
      requireIdleCluster(cluster);
      if (cluster.kmsKeyArn) throw invalidParameter("Encryption is already enabled for this cluster.");
      const { keyArn } = encryptionConfig[0].provider;
      const key = findKey(call.region, keyArn, call.now);
      if (key?.state !== "Enabled" || key.spec !== "SYMMETRIC_DEFAULT" || key.usage !== "ENCRYPT_DECRYPT") {
        throw invalidRequest(`The key ${keyArn} is not an enabled symmetric encryption key of this region.`);
      }
      return startUpdate(call, cluster, {
        type: "AssociateEncryptionConfig",
        params: { EncryptionConfig: encryptionConfig },
        finish(sabotaged) {
          if (sabotaged) return SABOTAGE;
          cluster.kmsKeyArn = key.arn;
          return undefined;
        },
      });
    }),
  ),
};
