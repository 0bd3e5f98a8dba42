import { paginateListAttachedRolePolicies, paginateListRolePolicies } from "@aws-sdk/client-iam";
import type { Aws } from "./clients.ts";
import { collect } from "./paging.ts";

/** The ARNs of the policies that are attached to a role, and the names of its inline ones. */
export async function policiesOf({ iam }: Aws, RoleName: string): Promise<{ attached: string[]; inline: string[] }> {
  const [attached, inline] = await Promise.all([
    collect(paginateListAttachedRolePolicies({ client: iam }, { RoleName }), (page) => page.AttachedPolicies),
    collect(paginateListRolePolicies({ client: iam }, { RoleName }), (page) => page.PolicyNames),
  ]);
  return { attached: attached.flatMap(({ PolicyArn }) => PolicyArn ?? []), inline };
}
