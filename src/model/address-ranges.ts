import ipaddr from "ipaddr.js";

// Ranges in CIDR notation, and addresses, of both families.

const RESERVED = /^(unspecified|broadcast|multicast|linkLocal|loopback|carrierGradeNat|private|reserved|uniqueLocal)$/;

export const isIpv6 = (range: string): boolean => range.includes(":");
const familyOf = (range: string): typeof ipaddr.IPv4 | typeof ipaddr.IPv6 =>
  isIpv6(range) ? ipaddr.IPv6 : ipaddr.IPv4;

/** `1.2.3.0/24` for `1.2.3.4/24`. */
export const networkOf = (range: string): string =>
  `${familyOf(range).networkAddressFromCIDR(range)}/${ipaddr.parseCIDR(range)[1]}`;

export const hasHostBits = (range: string): boolean => ipaddr.parseCIDR(range).join("/") !== networkOf(range);

/** Whether an address or a range lies wholly in one of some ranges. */
export function isCovered(inner: string, ranges: readonly string[]): boolean {
  const [address, bits] = inner.includes("/") ? ipaddr.parseCIDR(inner) : [ipaddr.parse(inner), Infinity];
  return ranges
    .map((range) => ipaddr.parseCIDR(range))
    .some(([network, size]) => network.kind() === address.kind() && size <= bits && address.match(network, size));
}

export const isPublicAddress = (address: string): boolean => !RESERVED.test(ipaddr.process(address).range());

/** Whether a range lies wholly in a block that is not routed on the internet. */
export function isReserved(range: string): boolean {
  const family = familyOf(range);
  const first = family.networkAddressFromCIDR(range).range();
  return RESERVED.test(first) && first === family.broadcastAddressFromCIDR(range).range();
}
