import { GetOpenIDConnectProviderCommand } from "@aws-sdk/client-iam";
import { type ClusterIdentity, partitionOf } from "../model/live.ts";
import { unlessMissing } from "../model/trouble.ts";
import type { Aws } from "./clients.ts";

export async function hasOidcProvider({ iam }: Aws, cluster: ClusterIdentity, issuer: string): Promise<boolean> {
  const arn = `arn:${partitionOf(cluster)}:iam::${cluster.account}:oidc-provider/${issuer.replace(/^https:\/\//, "")}`;
  return !!(await unlessMissing(iam.send(new GetOpenIDConnectProviderCommand({ OpenIDConnectProviderArn: arn }))));
}
