import type { Service } from "../../service/service.ts";
import type { App } from "../app.ts";
import { accessRoutes } from "./access.ts";
import { clusterRoutes } from "./clusters.ts";
import { eventRoutes } from "./events.ts";
import { healthRoutes } from "./health.ts";
import { nodeGroupRoutes } from "./node-groups.ts";
import { planRoutes } from "./plans.ts";
import { syncRoutes } from "./syncs.ts";
import { tasksetRoutes } from "./tasksets.ts";

export const ROUTES: readonly ((app: App, service: Service) => void)[] = [
  healthRoutes,
  accessRoutes,
  clusterRoutes,
  nodeGroupRoutes,
  planRoutes,
  tasksetRoutes,
  eventRoutes,
  syncRoutes,
];
