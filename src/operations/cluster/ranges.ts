import { hasHostBits, isCovered, isIpv6, isReserved, networkOf } from "../../model/address-ranges.ts";
import { type Access, isDualStack, lostRanges } from "../../model/endpoint-access.ts";
import { placeOf } from "../../model/place.ts";
import { note, type Outcome, refuse, type Situation } from "../framework/operation.ts";

const MAX_RANGES = 40;
/** AWS's own guide uses these, while users report that EKS rejects them. */
const EXAMPLES = ["192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24"];

/** What EKS would reject among the ranges that are new. */
export function* rangeRefusals({ desired, live }: Situation, from: Access, to: Access): Generator<Outcome> {
  if (!to.public) return;
  const no = (message: string): Outcome => refuse(placeOf(desired, "vpc.publicAccessCIDRs"), message);
  if (to.ranges.length > MAX_RANGES) {
    yield no(`There are ${to.ranges.length} ranges, and EKS takes ${MAX_RANGES}. Merge or remove some.`);
  }
  for (const range of desired.publicAccessCIDRs?.filter((each) => !from.ranges.includes(networkOf(each))) ?? []) {
    if (isIpv6(range) && !isDualStack(live)) {
      yield no(`EKS takes IPv6 ranges only for IPv6 clusters made since October 2024. Remove ${range}.`);
    } else if (isCovered(range, EXAMPLES) && !hasHostBits(range)) {
      yield note(`${range} is set aside for documentation, so no caller comes from it, and EKS may reject it.`);
    } else if (isReserved(range) && !isCovered(range, EXAMPLES)) {
      const fix = "Write the public address that callers come from; those inside the VPC need privateAccess.";
      yield no(`${range} is private or reserved, and EKS takes no such range. ${fix}`);
    } else if (hasHostBits(range)) {
      const single = range.replace(/\d+$/, isIpv6(range) ? "128" : "32");
      yield no(
        `${range} has bits set beyond its prefix. Write ${networkOf(range)} for the network, or ${single} for one address.`,
      );
    }
  }
}

/** The state between two others, in which everybody gets in who does in either. */
export function widest(from: Access, to: Access): Access {
  const lost = lostRanges(from, to);
  const both = [...to.ranges, ...lost].sort();
  const gains = to.ranges.some((range) => !isCovered(range, from.ranges));
  // Where EKS has no room for both sets of ranges, the new ones come with the last step.
  const ranges = lost.length === 0 || (gains && both.length <= MAX_RANGES) ? both : from.ranges;
  return { public: from.public || to.public, private: from.private || to.private, ranges };
}
