import type { ErrorCode, Update, UpdateParamType, UpdateType } from "@aws-sdk/client-eks";
import { z } from "zod";
import { uuid } from "../cloud/ids.ts";
import { type Routes, route } from "../wire/rest-json.ts";
import type { Call } from "../wire/service.ts";
import { inUse, invalidParameter, notFound } from "./errors.ts";
import type { Cluster, Failure, Resource } from "./records.ts";
import { addonNamed, clusterNamed, nodeGroupNamed, ofCluster, pageOf, paging } from "./requests.ts";

interface Change {
  readonly type: UpdateType;
  /** Those that are undefined are left out. Maps and lists are shown as JSON. */
  readonly params: Partial<Record<UpdateParamType, string | number | boolean | object>>;
  /** Called when the time is up. It makes the change, or makes none and says why. */
  finish(sabotaged: boolean, at: Date): Failure<ErrorCode> | undefined;
}

export const runningUpdate = (resource: Resource): Update | undefined =>
  resource.updates.find(({ status }) => status === "InProgress");

export function requireIdleCluster(cluster: Cluster): void {
  const running = runningUpdate(cluster);
  if (running) {
    throw inUse(`Cannot proceed because cluster ${cluster.name} currently has update ${running.id} in progress`);
  }
}

export function startUpdate(call: Call, resource: Resource, change: Change): { update: Update } {
  const { update, end } = openUpdate(call, resource, change);
  call.cloud.begin(call.action, (sabotaged, at) => end(change.finish(sabotaged, at), at));
  return { update };
}

/** As in EKS, the resource's status says `UPDATING` only after a while, and `ACTIVE` again even after a failure. */
export function openUpdate(
  { cloud, now }: Call,
  resource: Resource,
  change: Omit<Change, "finish">,
): { update: Update; end(failure: Failure<ErrorCode> | undefined, at: Date): void } {
  const update: Update = {
    id: uuid(resource.arn, resource.updates.length),
    status: "InProgress",
    type: change.type,
    params: describeParams(change.params),
    createdAt: now,
    errors: [],
  };
  resource.updates.push(update);
  cloud.timeline.after(cloud.lagMs, () => {
    resource.status = "UPDATING";
  });
  function end(failure: Failure<ErrorCode> | undefined, at: Date): void {
    if (resource.status === "UPDATING") resource.status = "ACTIVE";
    resource.modifiedAt = at;
    update.status = failure ? "Failed" : "Successful";
    if (failure) {
      update.errors = [{ errorCode: failure.code, errorMessage: failure.message, resourceIds: failure.resourceIds }];
    }
  }
  return { update, end };
}

function describeParams(params: Change["params"]): Update["params"] {
  return Object.entries(params)
    .filter(([, value]) => value !== undefined)
    .map(([type, value]) => ({
      type: type as UpdateParamType,
      value: typeof value === "string" ? value : JSON.stringify(value),
    }));
}

const ofResource = ofCluster.extend({ nodegroupName: z.string().optional(), addonName: z.string().optional() });

function updatesOf({ clusterName, nodegroupName, addonName }: z.output<typeof ofResource>, call: Call): Update[] {
  const cluster = clusterNamed(call, clusterName);
  if (nodegroupName && addonName) throw invalidParameter("Specify either nodegroupName or addonName, not both.");
  if (nodegroupName) return nodeGroupNamed(cluster, nodegroupName).updates;
  return addonName ? addonNamed(cluster, addonName).updates : cluster.updates;
}

export const updateRoutes: Routes = {
  ListUpdates: route("GET /clusters/{clusterName}/updates", ofResource.extend(paging), (input, call) => {
    // EKS promises no order, and that of the ids is as good as none.
    const ids = updatesOf(input, call).map(({ id }) => id);
    const [updateIds, nextToken] = call.page(ids.sort(), pageOf(input));
    return { updateIds, nextToken };
  }),

  DescribeUpdate: route(
    "GET /clusters/{clusterName}/updates/{updateId}",
    ofResource.extend({ updateId: z.string() }),
    (input, call) => {
      const update = updatesOf(input, call).find(({ id }) => id === input.updateId);
      if (!update) throw notFound(`No update found for ID: ${input.updateId}`);
      return { update };
    },
  ),
};
