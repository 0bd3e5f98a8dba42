import { DescribeStacksCommand } from "@aws-sdk/client-cloudformation";
import { DescribeAddonConfigurationCommand } from "@aws-sdk/client-eks";
import type { Aws } from "../../aws/clients.ts";
import type { Kube } from "../../kube/client.ts";
import { listNodes } from "../../kube/cordon.ts";
import { occupantsOf } from "../../kube/occupants.ts";
import { admissionFor, BASIC_RIGHTS, SECRET_RIGHTS } from "../../kube/rights.ts";
import type { Evidence, Inquiry } from "../../model/evidence.ts";
import { isUnread } from "../../model/evidence.ts";
import { instanceIdOf } from "../../model/instance-id.ts";
import type { LiveCluster } from "../../model/live.ts";
import { observeAddonEdits } from "./addon-edits.ts";
import { observeEndpoints } from "./endpoints.ts";
import { observeHelmReleases } from "./helm-releases.ts";
import { observeKeys } from "./keys.ts";
import { observeRoll } from "./rolls.ts";
import { orUnread, readEach } from "./unread.ts";

/** Looks up what a draft of the plan asks about, and nothing else. */
export async function observeEvidence(
  aws: Aws,
  kube: Kube,
  live: LiveCluster,
  inquiries: readonly Inquiry[],
): Promise<Evidence> {
  const all = <K extends keyof Inquiry>(key: K): NonNullable<Inquiry[K]>[] =>
    inquiries.map((inquiry) => inquiry[key]).filter((value): value is NonNullable<Inquiry[K]> => !!value);
  const [access] = all("access");
  const [
    admission,
    secretsAdmission,
    keys,
    endpoints,
    addonSchemas,
    addonEdits,
    helmReleases,
    stackStatuses,
    occupants,
    rolls,
  ] = await Promise.all([
    all("admission").length > 0 ? admissionFor(kube, BASIC_RIGHTS) : undefined,
    all("secretsAdmission").length > 0 ? admissionFor(kube, SECRET_RIGHTS) : undefined,
    observeKeys(aws, all("key")),
    access && observeEndpoints(aws, live, access),
    readEach(all("addonSchema"), (key) => orUnread(schemaOf(aws, key))),
    readEach(all("addonEdits"), (addon) => observeAddonEdits(kube, addon)),
    all("helmReleases").length > 0 ? orUnread(observeHelmReleases(kube)) : undefined,
    readEach(all("stack"), (name) => observeStackStatus(aws, name)),
    readEach(all("occupants"), (name) => orUnread(occupantsOfGroup(kube, live, name))),
    readEach(all("roll"), (name) => orUnread(observeRoll(aws, live.identity.name, name))),
  ]);
  return {
    admission,
    secretsAdmission,
    keys,
    endpoints,
    addonSchemas,
    addonEdits,
    helmReleases,
    stackStatuses,
    occupants,
    rolls,
  };
}

async function schemaOf({ eks }: Aws, offer: string): Promise<string | undefined> {
  const [addonName, addonVersion] = offer.split("/");
  return (await eks.send(new DescribeAddonConfigurationCommand({ addonName, addonVersion }))).configurationSchema;
}

export async function observeStackStatus({ cloudformation }: Aws, StackName: string): Promise<string | undefined> {
  const reply = await orUnread(cloudformation.send(new DescribeStacksCommand({ StackName })));
  return isUnread(reply) ? undefined : reply.Stacks?.[0]?.StackStatus;
}

async function occupantsOfGroup(kube: Kube, live: LiveCluster, name: string): Promise<string[]> {
  const instances = live.nodeGroups.flatMap((group) => (group.name === name ? group.instances : []));
  const nodes = await listNodes(kube);
  return occupantsOf(
    kube,
    nodes.filter(({ spec }) => instances.some(({ id }) => id === instanceIdOf(spec?.providerID))),
  );
}
