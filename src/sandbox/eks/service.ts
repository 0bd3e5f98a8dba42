import { AwsError, EXPIRED_TOKEN } from "../wire/aws-error.ts";
import { restJsonProtocol } from "../wire/rest-json.ts";
import type { Service } from "../wire/service.ts";
import { accessEntryRoutes } from "./access-entries.ts";
import { addonVersionRoutes } from "./addon-versions.ts";
import { addonRoutes } from "./addons.ts";
import { clusterConfigRoutes } from "./cluster-config.ts";
import { clusterRoutes } from "./clusters.ts";
import { accessDenied, badRequest, invalidParameter } from "./errors.ts";
import { insightRoutes } from "./insights.ts";
import { nodeGroupCreationRoutes } from "./node-groups/create.ts";
import { nodeGroupDeletionRoutes } from "./node-groups/delete.ts";
import { nodeGroupReadRoutes } from "./node-groups/describe.ts";
import { nodeGroupConfigRoutes } from "./node-groups/update-config.ts";
import { nodeGroupVersionRoutes } from "./node-groups/update-version.ts";
import { taggingRoutes } from "./tagging.ts";
import { updateRoutes } from "./updates.ts";

export const eks: Service = {
  name: "eks",
  ...restJsonProtocol({
    ...clusterRoutes,
    ...clusterConfigRoutes,
    ...updateRoutes,
    ...insightRoutes,
    ...nodeGroupReadRoutes,
    ...nodeGroupCreationRoutes,
    ...nodeGroupConfigRoutes,
    ...nodeGroupVersionRoutes,
    ...nodeGroupDeletionRoutes,
    ...addonRoutes,
    ...addonVersionRoutes,
    ...accessEntryRoutes,
    ...taggingRoutes,
  }),
  errors: {
    throttled: new AwsError(429, "TooManyRequestsException", "Too Many Requests"),
    serverError: new AwsError(500, "ServerException", "An internal error occurred."),
    expiredToken: new AwsError(403, "ExpiredTokenException", EXPIRED_TOKEN),
    badPageToken: invalidParameter("The nextToken is not valid."),
    denied: accessDenied,
    unknownAction: (message) => new AwsError(404, "UnknownOperationException", message),
    invalidInput: (message, action) => (action in taggingRoutes ? badRequest(message) : invalidParameter(message)),
  },
};
