import { z } from "zod";
import { hexId } from "../cloud/ids.ts";
import { tagList } from "../cloud/tags.ts";
import { queryProtocol } from "../wire/query.ts";
import { handler, type Service } from "../wire/service.ts";
import { instanceProfileHandlers } from "./instance-profiles.ts";
import { noSuchEntity, roleHandlers } from "./roles.ts";

export const iam: Service = {
  name: "iam",
  ...queryProtocol("https://iam.amazonaws.com/doc/2010-05-08/", {
    ...roleHandlers,
    ...instanceProfileHandlers,

    ListOpenIDConnectProviders: handler(z.strictObject({}), (_, { cloud }) => ({
      OpenIDConnectProviderList: [...cloud.oidcProviders.keys()].map((Arn) => ({ Arn })),
    })),

    GetOpenIDConnectProvider: handler(
      z.strictObject({ OpenIDConnectProviderArn: z.string().min(20) }),
      ({ OpenIDConnectProviderArn: arn }, { cloud }) => {
        const provider = cloud.oidcProviders.get(arn);
        if (!provider) throw noSuchEntity(`OpenIDConnect Provider not found for arn ${arn}`);
        return {
          Url: provider.url,
          ClientIDList: ["sts.amazonaws.com"],
          ThumbprintList: [hexId(40, provider.url)],
          CreateDate: provider.createdAt,
          Tags: tagList(provider.tags),
        };
      },
    ),
  }),
};
