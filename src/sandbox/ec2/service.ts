import { randomUUID } from "node:crypto";
import { AwsError } from "../wire/aws-error.ts";
import { formDecoder } from "../wire/form-decoder.ts";
import type { Service } from "../wire/service.ts";
import { type XmlDialect, xmlReply } from "../wire/xml.ts";
import { launchTemplateHandlers } from "./launch-templates.ts";
import { machineHandlers } from "./machines.ts";
import { networkHandlers } from "./network.ts";
import { regionHandlers } from "./regions.ts";
import { routingHandlers } from "./routing.ts";
import { taggingHandlers } from "./tagging.ts";

/** Members whose element is not simply their name in lower camel case, as `Parent.Member` or, anywhere, `Member`. */
const ELEMENT_NAMES: Readonly<Record<string, string>> = {
  Images: "imagesSet",
  "Images.OwnerId": "imageOwnerId",
  "Images.Public": "isPublic",
  "Images.State": "imageState",
  Instances: "instancesSet",
  "Instances.SecurityGroups": "groupSet",
  "Instances.State": "instanceState",
  InstanceTypeOfferings: "instanceTypeOfferingSet",
  InstanceTypes: "instanceTypeSet",
  "LaunchTemplateData.BlockDeviceMappings": "blockDeviceMappingSet",
  NetworkInterfaces: "networkInterfaceSet",
  "LaunchTemplateData.SecurityGroupIds": "securityGroupIdSet",
  "LaunchTemplateData.TagSpecifications": "tagSpecificationSet",
  LaunchTemplateVersions: "launchTemplateVersionSet",
  "NetworkInterfaces.Groups": "groupSet",
  NatGateways: "natGatewaySet",
  NatGatewayAddresses: "natGatewayAddressSet",
  "Instances.PublicIpAddress": "ipAddress",
  RouteTables: "routeTableSet",
  "RouteTables.Associations": "associationSet",
  "RouteTables.Routes": "routeSet",
  Regions: "regionInfo",
  "Regions.Endpoint": "regionEndpoint",
  Reservations: "reservationSet",
  SecurityGroups: "securityGroupInfo",
  "SecurityGroups.Description": "groupDescription",
  SecurityGroupRules: "securityGroupRuleSet",
  Subnets: "subnetSet",
  Tags: "tagSet",
};

const namespace = "http://ec2.amazonaws.com/doc/2016-11-15/";

/** By parent and member, since a large reply asks for the same few names many thousand times. */
const knownNames = new Map<string, Map<string, string>>();

function elementName(member: string, parent: string): string {
  const known = knownNames.get(parent)?.get(member);
  if (known) return known;
  const name =
    ELEMENT_NAMES[`${parent}.${member}`] ?? ELEMENT_NAMES[member] ?? member.charAt(0).toLowerCase() + member.slice(1);
  knownNames.set(parent, (knownNames.get(parent) ?? new Map<string, string>()).set(member, name));
  return name;
}

const dialect: XmlDialect = {
  // A launch template lists an interface's security groups by id alone.
  itemName: (member, item) => (member === "Groups" && typeof item === "string" ? "groupId" : "item"),
  elementName,
};

/** EC2 speaks a variant of the query protocol that no other service shares. */
export const ec2: Service = {
  name: "ec2",
  decode: formDecoder({
    ...networkHandlers,
    ...regionHandlers,
    ...routingHandlers,
    ...machineHandlers,
    ...launchTemplateHandlers,
    ...taggingHandlers,
  }),
  encode: (output, action) =>
    xmlReply(200, { root: `${action}Response`, namespace, dialect }, { RequestId: randomUUID(), ...output }),
  encodeError: ({ status, code, message }) =>
    xmlReply(
      status,
      { root: "Response" },
      { Errors: { Error: { Code: code, Message: message } }, RequestID: randomUUID() },
    ),
  errors: {
    throttled: new AwsError(503, "RequestLimitExceeded", "Request limit exceeded."),
    serverError: new AwsError(500, "InternalError", "An internal error has occurred"),
    expiredToken: new AwsError(400, "RequestExpired", "Request has expired."),
    badPageToken: new AwsError(400, "InvalidPaginationToken", "The pagination token is not valid"),
    denied: (explanation) =>
      new AwsError(403, "UnauthorizedOperation", `You are not authorized to perform this operation. ${explanation}`),
    unknownAction: (message) => new AwsError(400, "InvalidAction", message),
    invalidInput: (message) => new AwsError(400, "InvalidParameterValue", message),
  },
};
