import { paginateDescribeInstances, paginateDescribeInstanceTypeOfferings } from "@aws-sdk/client-ec2";
import { GetServiceQuotaCommand } from "@aws-sdk/client-service-quotas";
import type { Aws } from "../aws/clients.ts";
import { given } from "../aws/errors.ts";
import { collect, inBatches } from "../aws/paging.ts";
import type { GroupDefinition } from "../model/node-change.ts";
import type { CloudFacts } from "../model/snapshot.ts";
import { hasTrouble } from "../model/trouble.ts";
import { quotaOf } from "../model/vcpu-quotas.ts";
import { observeInstanceTypes } from "./instance-types.ts";

type Supply = Pick<CloudFacts, "instanceTypes" | "offerings" | "quotas" | "unread">;

/** What EC2 can give these groups, in two round trips. What cannot be read is listed, and stops nothing. */
export async function observeSupply(
  aws: Aws,
  groups: readonly GroupDefinition[],
  runningTypes: readonly string[],
): Promise<Supply> {
  const unread: Supply["unread"] = [];
  const attempt = <T>(what: string, call: Promise<T>): Promise<T | undefined> =>
    call.catch((error) => {
      if (!hasTrouble(error, "denied", "rejected", "not-found", "transient")) throw error;
      unread.push({ what, reason: error.message });
      return undefined;
    });
  const types = groups.flatMap(({ instanceTypes }) => instanceTypes);
  const codes = new Set(
    groups.flatMap((group) => group.instanceTypes.flatMap((type) => quotaOf(type, group.spot)?.code ?? [])),
  );

  const counting = attempt("instances", countedInstances(aws, codes));
  const [counted = [], instanceTypes = {}, offerings = {}, limits] = await Promise.all([
    counting,
    counting.then((all = []) =>
      attempt("instance-types", observeInstanceTypes(aws, [...types, ...runningTypes, ...all.map(({ type }) => type)])),
    ),
    attempt("offerings", observeOfferings(aws, types)),
    Promise.all([...codes].map(async (code) => ({ code, limit: await attempt(code, observeLimit(aws, code)) }))),
  ]);

  const isUseKnown = !unread.some(({ what }) => what === "instances" || what === "instance-types");
  const vcpusOf = (code: string): number =>
    counted.reduce((sum, each) => sum + (each.code === code ? (instanceTypes[each.type]?.vcpus ?? 0) : 0), 0);
  const quotas = limits.flatMap(({ code, limit }) =>
    limit === undefined ? [] : [[code, { limit, used: isUseKnown ? vcpusOf(code) : undefined }] as const],
  );
  unread.sort((a, b) => (a.what < b.what ? -1 : 1));
  return { instanceTypes, offerings, quotas: Object.fromEntries(quotas), unread };
}

async function observeLimit({ quotas }: Aws, QuotaCode: string): Promise<number> {
  const { Quota } = await quotas.send(new GetServiceQuotaCommand({ ServiceCode: "ec2", QuotaCode }));
  return given(Quota?.Value, "a quota's value");
}

/** The region's instances that count against these quotas, whoever runs them. */
async function countedInstances({ ec2 }: Aws, codes: ReadonlySet<string>): Promise<{ type: string; code: string }[]> {
  if (codes.size === 0) return [];
  const Filters = [{ Name: "instance-state-name", Values: ["pending", "running"] }];
  return collect(paginateDescribeInstances({ client: ec2, pageSize: 1000 }, { Filters }), ({ Reservations = [] }) =>
    Reservations.flatMap(({ Instances = [] }) => Instances).flatMap(
      ({ InstanceType: type, InstanceLifecycle, Placement }) => {
        // Capacity Blocks and Dedicated Hosts have quotas of their own.
        if (!type || InstanceLifecycle === "capacity-block" || Placement?.Tenancy === "host") return [];
        const code = quotaOf(type, InstanceLifecycle === "spot")?.code;
        return code && codes.has(code) ? [{ type, code }] : [];
      },
    ),
  );
}

export async function observeOfferings({ ec2 }: Aws, types: readonly string[]): Promise<Supply["offerings"]> {
  const offers = await inBatches(types, 100, (Values) => {
    const pages = paginateDescribeInstanceTypeOfferings(
      { client: ec2 },
      { LocationType: "availability-zone", Filters: [{ Name: "instance-type", Values }] },
    );
    return collect(pages, (page) => page.InstanceTypeOfferings);
  });
  const zonesOf = (type: string): string[] =>
    offers.flatMap(({ InstanceType, Location }) => (InstanceType === type && Location) || []).sort();
  return Object.fromEntries(types.map((type) => [type, zonesOf(type)]));
}
