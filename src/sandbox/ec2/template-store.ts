import type { TextMap } from "../../model/desired.ts";
import type { Region } from "../cloud/region.ts";
import type { LaunchTemplate, TemplateVersion } from "./records.ts";
import type { TemplateData } from "./template-data.ts";

export function addTemplate(
  region: Region,
  { name, id = region.id("lt", name), tags }: { name: string; id?: string; tags: TextMap },
  createdAt: Date,
): LaunchTemplate {
  const template = { id, name, tags, createdAt, defaultVersion: 1, versions: [] };
  region.launchTemplates.set(id, template);
  return template;
}

export function addVersion(
  template: LaunchTemplate,
  data: TemplateData,
  createdAt: Date,
  description?: string,
): TemplateVersion {
  const version = { template, number: template.versions.length + 1, description, createdAt, data };
  template.versions.push(version);
  return version;
}

export const templateNamed = (region: Region, name: string | undefined): LaunchTemplate | undefined =>
  [...region.launchTemplates.values()].find((template) => template.name === name);

/** `version` is a number, `$Latest` or `$Default`. */
export function findVersion(template: LaunchTemplate, version = "$Default"): TemplateVersion | undefined {
  if (version === "$Latest") return template.versions.at(-1);
  return template.versions[(version === "$Default" ? template.defaultVersion : Number(version)) - 1];
}
