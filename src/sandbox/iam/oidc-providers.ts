import { z } from "zod";
import { hexId } from "../cloud/ids.ts";
import { tagList } from "../cloud/tags.ts";
import { AwsError } from "../wire/aws-error.ts";
import { members } from "../wire/form.ts";
import { type Handlers, handler } from "../wire/service.ts";
import { noSuchEntity } from "./roles.ts";

export const oidcProviderHandlers: Handlers = {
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
        ClientIDList: provider.clientIds,
        ThumbprintList: [hexId(40, provider.url)],
        CreateDate: provider.createdAt,
        Tags: tagList(provider.tags),
      };
    },
  ),

  CreateOpenIDConnectProvider: handler(
    z.strictObject({
      Url: z
        .string()
        .max(255)
        .regex(/^https:\/\/[^?]+$/),
      ClientIDList: members(z.string().min(1).max(255)).default([]),
    }),
    ({ Url, ClientIDList: clientIds }, { cloud, region, now }) => {
      const url = Url.slice("https://".length);
      const arn = region.iamArn(`oidc-provider/${url}`);
      if (cloud.oidcProviders.has(arn))
        throw new AwsError(409, "EntityAlreadyExists", `Provider with url ${Url} already exists.`);
      cloud.oidcProviders.set(arn, { url, clientIds, createdAt: now, tags: {} });
      return { OpenIDConnectProviderArn: arn };
    },
  ),
};
