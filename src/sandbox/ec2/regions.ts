import { z } from "zod";
import { type Handlers, handler } from "../wire/service.ts";
import { listing, search } from "./filters.ts";

/** By partition. Those that opened after March 2019 have to be opted into. */
const ENABLED_BY_DEFAULT: Readonly<Record<string, readonly string[]>> = {
  aws: `ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-south-1 ap-southeast-1 ap-southeast-2 ca-central-1 eu-central-1
    eu-north-1 eu-west-1 eu-west-2 eu-west-3 sa-east-1 us-east-1 us-east-2 us-west-1 us-west-2`.split(/\s+/),
  "aws-cn": ["cn-north-1", "cn-northwest-1"],
  "aws-us-gov": ["us-gov-east-1", "us-gov-west-1"],
};

export const regionHandlers: Handlers = {
  DescribeRegions: handler(z.strictObject({ Filter: listing().shape.Filter }), (input, call) => {
    const { name, partition, domain } = call.region;
    const byDefault = ENABLED_BY_DEFAULT[partition] ?? [name];
    const inUse = call.cloud.regions.filter((region) => region.partition === partition && region.clusters.size > 0);
    const enabled = [...new Set([...byDefault, ...inUse.map((region) => region.name)])].map((RegionName) => ({
      RegionName,
      Endpoint: `ec2.${RegionName}.${domain}`,
      OptInStatus: byDefault.includes(RegionName) ? "opt-in-not-required" : "opted-in",
    }));
    // This call has no pages, and what is named comes whole.
    const [Regions] = search(input, call, {
      among: [],
      named: enabled,
      filters: {
        "region-name": (region) => region.RegionName,
        endpoint: (region) => region.Endpoint,
        "opt-in-status": (region) => region.OptInStatus,
      },
    });
    return { Regions };
  }),
};
