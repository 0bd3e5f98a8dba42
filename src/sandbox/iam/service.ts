import { queryProtocol } from "../wire/query.ts";
import type { Service } from "../wire/service.ts";
import { instanceProfileHandlers } from "./instance-profiles.ts";
import { oidcProviderHandlers } from "./oidc-providers.ts";
import { roleHandlers } from "./roles.ts";

export const iam: Service = {
  name: "iam",
  ...queryProtocol("https://iam.amazonaws.com/doc/2010-05-08/", {
    ...roleHandlers,
    ...instanceProfileHandlers,
    ...oidcProviderHandlers,
  }),
};
