import type { CapacityTypes } from "@aws-sdk/client-eks";
import { parse as parseToml } from "smol-toml";
import { z } from "zod";
import { isPublished, releaseExists, type StockAmi, type StockAmiType, stockAmi } from "../../catalog/amis.ts";
import { instanceType } from "../../catalog/instance-types.ts";
import { versionOf } from "../../catalog/kubernetes-versions.ts";
import type { Region } from "../../cloud/region.ts";
import type { TemplateVersion } from "../../ec2/records.ts";
import { securityGroupsOf, type TemplateData } from "../../ec2/template-data.ts";
import { findVersion, templateNamed } from "../../ec2/template-store.ts";
import { isOffered } from "../../limits.ts";
import { invalidParameter, invalidRequest } from "../errors.ts";
import type { Cluster, NodeImage } from "../records.ts";

// What EKS demands of the template, image and instance types, both at creation and on a roll.

const MAX_SECURITY_GROUPS = 5;

export const templateSpecification = z
  .strictObject({ id: z.string(), name: z.string(), version: z.string() })
  .partial()
  .refine(({ id, name }) => !id !== !name, "Either provide launch template ID or launch template name in the request");

export function resolveTemplate(region: Region, wanted: z.output<typeof templateSpecification>): TemplateVersion {
  const template = wanted.id ? region.launchTemplates.get(wanted.id) : templateNamed(region, wanted.name);
  if (!template) throw invalidParameter(`Launch template could not be found: ${wanted.id ?? wanted.name}`);
  const version = findVersion(template, wanted.version);
  if (!version) {
    throw invalidParameter(`Launch template version ${wanted.version} of ${template.id} could not be found`);
  }
  return version;
}

export function resolveAmi(type: StockAmiType, minor: number, release: string | undefined): StockAmi {
  const ami = stockAmi(type, minor, release);
  const version = versionOf(minor);
  if (!isPublished(ami)) throw invalidParameter(`AMI Type ${type} is not supported for kubernetes version ${version}`);
  if (!releaseExists(ami)) {
    throw invalidParameter(`Requested release version ${release} is not valid for kubernetes version ${version}.`);
  }
  return ami;
}

export function refuseVersionsForCustomAmi(input: { version?: string; releaseVersion?: string }): void {
  const field = (input.version && "kubernetesVersion") || (input.releaseVersion && "releaseVersion");
  if (field) throw invalidParameter(`You cannot specify the field ${field} when using custom AMIs.`);
}

export function checkTemplate(region: Region, cluster: Cluster, data: TemplateData, capacity: CapacityTypes): void {
  const forbidden = Object.entries({
    "an instance profile": data.IamInstanceProfile,
    "a subnet": data.NetworkInterfaces?.some(({ SubnetId }) => SubnetId),
    "a shutdown behavior": data.InstanceInitiatedShutdownBehavior,
    hibernation: data.HibernationOptions?.Configured,
    "instance market options": capacity !== "CAPACITY_BLOCK" && data.InstanceMarketOptions,
    "security groups both on the instance and on a network interface": data.SecurityGroupIds && data.NetworkInterfaces,
  }).find(([, present]) => present);
  if (forbidden) throw invalidRequest(`The launch template of a node group must not specify ${forbidden[0]}.`);

  const groupIds = new Set(securityGroupsOf(data));
  if (groupIds.size > MAX_SECURITY_GROUPS) {
    throw invalidRequest(`A network interface can have at most ${MAX_SECURITY_GROUPS} security groups.`);
  }
  const { vpcId } = cluster.vpc;
  const stray = [...groupIds].find((id) => region.securityGroups.get(id)?.vpcId !== vpcId);
  if (stray) throw invalidRequest(`The security group '${stray}' does not exist in VPC '${vpcId}'`);
  if (data.ImageId && !region.image(data.ImageId)) {
    throw invalidRequest(`The image id '[${data.ImageId}]' does not exist`);
  }
}

export function checkInstanceTypes(region: Region, { ami, template }: NodeImage, own: readonly string[] = []): void {
  const inTemplate = template?.data.InstanceType;
  if (inTemplate && own.length > 0) {
    throw invalidRequest("Cannot specify instance types in both the launch template and the API request.");
  }
  const types = inTemplate ? [inTemplate] : own;
  if (types.length === 0) throw invalidRequest("The launch template must keep specifying an instance type.");
  const unknown = types.filter((type) => !isOffered(region, type));
  if (unknown.length > 0) {
    throw invalidParameter(`The following supplied instance types do not exist: [${unknown.join(", ")}]`);
  }
  const { architecture } = ami ?? region.image(template?.data.ImageId ?? "") ?? {};
  const unfit = types.filter((type) => instanceType(type).architecture !== architecture);
  if (unfit.length > 0) {
    const amiType = ami?.type ?? "CUSTOM";
    throw invalidParameter(`[${unfit.join(", ")}] is not a valid instance type for requested amiType ${amiType}`);
  }
}

/** Why EKS cannot merge the template's user data with its own. It finds out only after accepting the call. */
export function userDataFault({ ami, template }: NodeImage): string | undefined {
  const userData = Buffer.from(template?.data.UserData ?? "", "base64").toString();
  if (!userData || !ami || ami.family === "Windows") return undefined;
  if (ami.family !== "Bottlerocket") {
    return /^Content-Type:\s*multipart\//im.test(userData)
      ? undefined
      : "User data was not in the MIME multipart format.";
  }
  try {
    parseToml(userData);
    return undefined;
  } catch {
    return "User data was not in the TOML format.";
  }
}
