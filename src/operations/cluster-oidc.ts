import { CreateOpenIDConnectProviderCommand } from "@aws-sdk/client-iam";
import { z } from "zod";
import { hasOidcProvider } from "../aws/oidc.ts";
import { placeOf } from "../model/place.ts";
import { describeCluster } from "./cluster/state.ts";
import { operation, step, unmanaged } from "./framework/operation.ts";
import { failed, succeeded } from "./framework/task.ts";

/** Makes IAM trust the cluster's service account tokens. Roles may rest on the provider, so it is never removed. */
export const clusterOidc = operation({
  id: "cluster.oidc",
  input: z.object({}),

  *diff({ desired, live }) {
    const place = placeOf(desired, "iam.withOIDC");
    if (desired.withOIDC === false && live.hasOidcProvider) {
      yield unmanaged(place, "The cluster has an IAM OIDC provider, and daytwo never removes one.");
    }
    if (!desired.withOIDC || live.hasOidcProvider) return;
    if (live.hasOidcProvider === undefined) {
      return yield unmanaged(place, "Comparing this needs the IAM action iam:GetOpenIDConnectProvider.");
    }
    yield step({
      target: live.identity.name,
      changes: [{ field: "iam.withOIDC", from: "false", to: "true" }],
      input: {},
      stage: live.version,
      provides: "oidc",
      notes: ["This adds the IAM OIDC provider. It makes no service account, and no role for one."],
    });
  },

  async task(context) {
    const { aws, cluster, remember } = context;
    const Url = (await describeCluster(context)).identity?.oidc?.issuer;
    if (!Url)
      return failed(`EKS shows no OIDC issuer for ${cluster.name}, so IAM has nothing to trust. Remove iam.withOIDC.`);
    if (await hasOidcProvider(aws, cluster, Url)) return succeeded;
    await remember({});
    // IAM fetches the certificate's thumbprint itself.
    await aws.iam.send(new CreateOpenIDConnectProviderCommand({ Url, ClientIDList: ["sts.amazonaws.com"] }));
    return succeeded;
  },
});
