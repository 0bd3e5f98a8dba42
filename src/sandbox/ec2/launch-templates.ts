import { z } from "zod";
import type { Region } from "../cloud/region.ts";
import { tagList } from "../cloud/tags.ts";
import { AwsError } from "../wire/aws-error.ts";
import { formInteger } from "../wire/form.ts";
import { type Call, type Handlers, handler } from "../wire/service.ts";
import { listing, lookUp, names, search } from "./filters.ts";
import type { LaunchTemplate, TemplateVersion } from "./records.ts";
import { type TemplateData, tagSpecifications, tagsFor, templateData } from "./template-data.ts";
import { addTemplate, addVersion, findVersion, templateNamed } from "./template-store.ts";

const MAX_USER_DATA_BYTES = 16_384;
const ID_AND_NAME = new AwsError(
  400,
  "InvalidParameterCombination",
  "Specify a launch template ID or name, but not both.",
);

function templatesBy(region: Region, ids: readonly string[], templateNames: readonly string[]): LaunchTemplate[] {
  const notFound = (code: string, what: string): AwsError =>
    new AwsError(400, code, `The specified launch template, with template ${what}, does not exist.`);
  return [
    ...lookUp(
      ids,
      (id) => region.launchTemplates.get(id),
      (id) => notFound("InvalidLaunchTemplateId.NotFound", `ID ${id}`),
    ),
    ...lookUp(
      templateNames,
      (name) => templateNamed(region, name),
      (name) => notFound("InvalidLaunchTemplateName.NotFoundException", `name ${name}`),
    ),
  ];
}

function oneTemplate(
  region: Region,
  input: { LaunchTemplateId?: string; LaunchTemplateName?: string },
): LaunchTemplate {
  const { LaunchTemplateId: id, LaunchTemplateName: name } = input;
  if (id && name) throw ID_AND_NAME;
  const [template] = templatesBy(region, id ? [id] : [], name ? [name] : []);
  if (!template) throw new AwsError(400, "MissingParameter", "Specify a launch template ID or name.");
  return template;
}

const versionNotFound = (version: string): AwsError =>
  new AwsError(400, "InvalidLaunchTemplateId.VersionNotFound", `Could not find launch template version ${version}`);

function describeTemplate(template: LaunchTemplate, region: Region): object {
  return {
    LaunchTemplateId: template.id,
    LaunchTemplateName: template.name,
    CreateTime: template.createdAt,
    CreatedBy: region.callerArn,
    DefaultVersionNumber: template.defaultVersion,
    LatestVersionNumber: template.versions.length,
    Tags: tagList(template.tags),
  };
}

function describeVersion({ template, number, description, createdAt, data }: TemplateVersion, region: Region): object {
  return {
    LaunchTemplateId: template.id,
    LaunchTemplateName: template.name,
    VersionNumber: number,
    VersionDescription: description,
    CreateTime: createdAt,
    CreatedBy: region.callerArn,
    DefaultVersion: number === template.defaultVersion,
    LaunchTemplateData: data,
  };
}

const creation = z.strictObject({
  LaunchTemplateName: z.string(),
  LaunchTemplateData: templateData,
  VersionDescription: z.string().max(255).optional(),
  TagSpecification: tagSpecifications.optional(),
  ClientToken: z.string().max(128).optional(),
});

function checkUserData(data: TemplateData): void {
  if (!z.base64().safeParse(data.UserData ?? "").success) {
    throw new AwsError(400, "InvalidUserData.Malformed", "Invalid BASE64 encoding of user data.");
  }
  if (Buffer.byteLength(data.UserData ?? "", "base64") > MAX_USER_DATA_BYTES) {
    throw new AwsError(400, "InvalidUserData.Malformed", `User data is limited to ${MAX_USER_DATA_BYTES} bytes.`);
  }
}

/** Like EC2, this does not check that what the template names exists. That shows when it is used. */
function createTemplate(input: z.output<typeof creation>, { region, now }: Call): object {
  const { LaunchTemplateName: name, LaunchTemplateData: data, TagSpecification } = input;
  if (!/^[\w().\-/]{3,128}$/.test(name)) {
    const message = "A launch template name has 3 to 128 letters, numbers and the characters - ( ) . / _";
    throw new AwsError(400, "InvalidLaunchTemplateName.MalformedException", message);
  }
  if (templateNamed(region, name)) {
    throw new AwsError(400, "InvalidLaunchTemplateName.AlreadyExistsException", "Launch template name already in use.");
  }
  checkUserData(data);
  const misplaced = TagSpecification?.find(({ ResourceType }) => ResourceType !== "launch-template");
  if (misplaced) {
    const message = `'${misplaced.ResourceType}' is not a valid taggable resource type for this operation.`;
    throw new AwsError(400, "InvalidParameterValue", message);
  }
  const template = addTemplate(region, { name, tags: tagsFor("launch-template", TagSpecification) }, now);
  addVersion(template, data, now, input.VersionDescription);
  return { LaunchTemplate: describeTemplate(template, region) };
}

const versionCreation = z.strictObject({
  LaunchTemplateId: z.string().optional(),
  LaunchTemplateName: z.string().optional(),
  SourceVersion: z.string().optional(),
  LaunchTemplateData: templateData,
  VersionDescription: z.string().max(255).optional(),
  ClientToken: z.string().max(128).optional(),
});

/** Nothing is inherited without a source version. With one, each member that is given replaces the source's. */
function createVersion(input: z.output<typeof versionCreation>, { region, now }: Call): object {
  const { SourceVersion, LaunchTemplateData: data } = input;
  const template = oneTemplate(region, input);
  const source = SourceVersion === undefined ? undefined : findVersion(template, SourceVersion);
  if (SourceVersion !== undefined && !source) throw versionNotFound(SourceVersion);
  checkUserData(data);
  const given = Object.fromEntries(Object.entries(data).filter(([, value]) => value !== undefined));
  const version = addVersion(template, { ...source?.data, ...given }, now, input.VersionDescription);
  return { LaunchTemplateVersion: describeVersion(version, region) };
}

const oncePerToken =
  <Input extends { ClientToken?: string }>(act: (input: Input, call: Call) => object) =>
  (input: Input, call: Call): object =>
    call.region.tokens.once(
      { action: call.action, now: call.now, token: input.ClientToken, input },
      new AwsError(400, "IdempotentParameterMismatch", "The client token was already used with other parameters."),
      () => act(input, call),
    );

export const launchTemplateHandlers: Handlers = {
  CreateLaunchTemplate: handler(creation, oncePerToken(createTemplate)),
  CreateLaunchTemplateVersion: handler(versionCreation, oncePerToken(createVersion)),

  // EC2 does not ask whether anything still uses it.
  DeleteLaunchTemplate: handler(
    z.strictObject({ LaunchTemplateId: z.string().optional(), LaunchTemplateName: z.string().optional() }),
    (input, { region }) => {
      const template = oneTemplate(region, input);
      region.launchTemplates.delete(template.id);
      return { LaunchTemplate: describeTemplate(template, region) };
    },
  ),

  DescribeLaunchTemplates: handler(
    listing(1, 200).extend({ LaunchTemplateId: names, LaunchTemplateName: names }),
    (input, call) => {
      const { region } = call;
      const [templates, NextToken] = search(input, call, {
        among: region.launchTemplates.values(),
        named: templatesBy(region, input.LaunchTemplateId, input.LaunchTemplateName),
        filters: { "launch-template-name": (template) => template.name },
        tags: (template) => template.tags,
        defaultPageSize: 200,
      });
      return { LaunchTemplates: templates.map((template) => describeTemplate(template, region)), NextToken };
    },
  ),

  DescribeLaunchTemplateVersions: handler(
    listing(1, 200).extend({
      LaunchTemplateId: z.string().optional(),
      LaunchTemplateName: z.string().optional(),
      LaunchTemplateVersion: names,
      MinVersion: formInteger(1).default(1),
      MaxVersion: formInteger(1).default(Number.POSITIVE_INFINITY),
    }),
    (input, call) => {
      const { region } = call;
      const { LaunchTemplateId: id, LaunchTemplateName: name, LaunchTemplateVersion: wanted } = input;
      if (id && name) throw ID_AND_NAME;
      const acrossAccount = !id && !name;
      if (acrossAccount && (wanted.length === 0 || wanted.some((version) => !version.startsWith("$")))) {
        const message = "Specify a launch template ID or name, or only the versions $Latest and $Default.";
        throw new AwsError(400, "MissingParameter", message);
      }
      const templates = acrossAccount
        ? [...region.launchTemplates.values()]
        : templatesBy(region, id ? [id] : [], name ? [name] : []);
      const named = templates.flatMap((template) =>
        lookUp(wanted, (version) => findVersion(template, version), versionNotFound),
      );
      const candidates = wanted.length > 0 ? named : templates.flatMap((template) => template.versions.toReversed());
      const [versions, NextToken] = search(input, call, {
        among: candidates.filter(({ number }) => input.MinVersion <= number && number <= input.MaxVersion),
        named: acrossAccount ? [] : named,
        filters: {
          "image-id": ({ data }) => data.ImageId,
          "instance-type": ({ data }) => data.InstanceType,
          "is-default-version": ({ number, template }) => String(number === template.defaultVersion),
        },
        defaultPageSize: 200,
      });
      return { LaunchTemplateVersions: versions.map((version) => describeVersion(version, region)), NextToken };
    },
  ),
};
