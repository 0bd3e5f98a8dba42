import {
  CreateLaunchTemplateVersionCommand,
  paginateDescribeLaunchTemplateVersions,
  type RequestLaunchTemplateData,
} from "@aws-sdk/client-ec2";
import type { Aws } from "../../aws/clients.ts";
import { given } from "../../aws/errors.ts";
import { templateVersion } from "../../aws/launch-templates.ts";
import { collect } from "../../aws/paging.ts";
import { digest } from "../../model/digest.ts";
import { gone } from "../../model/trouble.ts";
import { edited, type TemplateEdit } from "./edit.ts";

/** One version of a launch template. */
export interface TemplateReference {
  readonly id: string;
  readonly version: string;
}

interface Successor {
  readonly data: RequestLaunchTemplateData;
  /** It follows from the source and the data, so any attempt from any machine knows the version by it. */
  readonly description: string;
  /** Its number, if it has been made. */
  readonly version?: string;
}

export function editedFrom(version: string, source: Parameters<typeof edited>[0], edit: TemplateEdit): Successor {
  const data = edited(source, edit);
  return { data, description: `daytwo, from version ${version}: ${digest(data)}` };
}

/** What an edit makes of a version. It changes nothing. */
export async function successorOf(
  aws: Aws,
  { id, version }: TemplateReference,
  edit: TemplateEdit,
): Promise<Successor> {
  const source = await templateVersion(aws, id, version);
  if (!source) throw gone(`Version ${version} of the launch template ${id} is gone. Plan again.`);
  const number = String(given(source.VersionNumber, "the template's version"));
  const { data, description } = editedFrom(number, source.LaunchTemplateData ?? {}, edit);
  const pages = paginateDescribeLaunchTemplateVersions(
    { client: aws.ec2 },
    { LaunchTemplateId: id, MinVersion: number },
  );
  const made = (await collect(pages, (page) => page.LaunchTemplateVersions)).flatMap((each) =>
    each.VersionDescription === description ? (each.VersionNumber ?? []) : [],
  );
  // A later one is somebody's copy that kept the description.
  return { data, description, version: made.length > 0 ? String(Math.min(...made)) : undefined };
}

/**
 * The number of the version that is `source` with the edit. It is made unless an earlier attempt has made it, so call
 * `remember` first. The template's default version stays.
 */
export async function ensureVersion(
  { aws, token }: { readonly aws: Aws; readonly token: string },
  source: TemplateReference,
  edit: TemplateEdit,
): Promise<string> {
  const { data, description, version } = await successorOf(aws, source, edit);
  if (version) return version;
  // With a SourceVersion, EC2 would bring back what the edit has removed.
  const command = new CreateLaunchTemplateVersionCommand({
    LaunchTemplateId: source.id,
    LaunchTemplateData: data,
    VersionDescription: description,
    ClientToken: digest([token, source.id, description]),
  });
  return String(given((await aws.ec2.send(command)).LaunchTemplateVersion?.VersionNumber, "the new version's number"));
}
