import type { ResponseLaunchTemplateData } from "@aws-sdk/client-ec2";
import { fromTagList } from "../aws/shapes.ts";
import { flatten } from "../model/configuration.ts";
import type { Change } from "../model/plan.ts";

/** Every value by its path, such as `BlockDeviceMappings.0.Ebs.VolumeSize`. A list of words is one value. */
function valuesOf({ TagSpecifications = [], ...data }: ResponseLaunchTemplateData): Map<string, string> {
  const Tags = Object.fromEntries(TagSpecifications.map(({ ResourceType, Tags }) => [ResourceType, fromTagList(Tags)]));
  const unlisted = (_key: string, value: unknown): unknown => {
    if (!Array.isArray(value)) return value;
    return value.some((item) => typeof item === "object") ? { ...value } : value.toSorted().join(", ") || undefined;
  };
  const values = flatten(JSON.parse(JSON.stringify({ ...data, Tags }, unlisted)));
  return new Map([...values].map(([path, value]) => [path, String(value)]));
}

/** How two versions of a launch template differ. User data may hold secrets, so only its size is told. */
export function changesBetween(from: ResponseLaunchTemplateData, to: ResponseLaunchTemplateData): Change[] {
  const [before, after] = [valuesOf(from), valuesOf(to)];
  const size = (userData?: string): string | undefined => userData && `${Buffer.byteLength(userData, "base64")} bytes`;
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => before.get(path) !== after.get(path))
    .sort()
    .map((path) => ({
      field: `launchTemplate.${path}`,
      ...(path === "UserData"
        ? { from: size(from.UserData), to: to.UserData && `${size(to.UserData)}, not shown` }
        : { from: before.get(path), to: after.get(path) }),
    }));
}

/** What EKS sets itself, and so rejects in a managed group's template. */
export function forbiddenIn(data: ResponseLaunchTemplateData): string[] {
  const market = data.InstanceMarketOptions?.MarketType;
  return Object.entries({
    "an instance profile": data.IamInstanceProfile?.Arn ?? data.IamInstanceProfile?.Name,
    "a subnet": data.NetworkInterfaces?.some(({ SubnetId }) => SubnetId),
    "a shutdown behavior": data.InstanceInitiatedShutdownBehavior,
    hibernation: data.HibernationOptions?.Configured,
    "a Spot request": market === "spot",
    "security groups beside network interfaces": data.SecurityGroupIds?.length && data.NetworkInterfaces?.length,
  }).flatMap(([what, present]) => (present ? [what] : []));
}
