import { z } from "zod";
import type { Applied, TasksetReply } from "../../api/tasksets.ts";
import type { Reply } from "../../api/values.ts";
import { isActive, type TaskStatus } from "../../model/taskset.ts";

// daytwo's results in the words of Rafay's v3 API. docs/rafay-api.md says which of them are inferred.

export const API_VERSION = "infra.k8smgmt.io/v3";

export const rafayTasksetSchema = z
  .object({
    tasksetId: z.string().optional(),
    tasksetStatus: z.string(),
    tasksetOperations: z.array(
      z.object({
        operationName: z.string(),
        resourceName: z.string(),
        operationStatus: z.string(),
        errorSummary: z.string().optional(),
      }),
    ),
  })
  .meta({ id: "RafayTaskset" });

export const rafayClusterSchema = z
  .object({
    apiVersion: z.literal(API_VERSION),
    kind: z.literal("Cluster"),
    metadata: z.looseObject({ name: z.string(), project: z.string().optional() }),
    spec: z.looseObject({
      blueprintConfig: z.looseObject({ name: z.string() }).optional(),
      config: z.looseObject({ metadata: z.unknown() }),
    }),
  })
  .meta({ id: "RafayCluster" });
export type RafayCluster = z.output<typeof rafayClusterSchema>;

export const rafayStatusSchema = z.object({
  provisionStatus: z.string(),
  blueprint: z.string().optional(),
  conditions: z.array(z.object({ type: z.string(), status: z.string(), reason: z.string().optional() })),
  lastTasksets: z.array(rafayTasksetSchema),
  commonStatus: z.object({ conditionStatus: z.string(), reason: z.string().optional() }),
});

/** The other operations keep their own names. */
const OPERATIONS: Readonly<Record<string, string>> = {
  "cluster.upgrade": "ClusterUpgrade",
  "cluster.blueprint": "BlueprintSync",
  "nodegroup.create": "NodegroupCreation",
  "nodegroup.roll": "NodegroupUpgrade",
};

function stateOf(status: TaskStatus, done: string): string {
  if (status === "pending") return "PENDING";
  return status === "succeeded" ? done : isActive(status) ? "INPROGRESS" : "FAILED";
}

export const rafayTasksetOf = ({ id, status, tasks }: Applied): Reply<typeof rafayTasksetSchema> => ({
  tasksetId: id ?? undefined,
  tasksetStatus: `PROVISION_TASKSET_STATUS_${stateOf(status, "COMPLETE")}`,
  tasksetOperations: tasks.map(({ operation, target, status, error }) => ({
    operationName: OPERATIONS[operation] ?? operation,
    resourceName: target,
    operationStatus: `PROVISION_TASK_STATUS_${stateOf(status, "SUCCESS")}`,
    errorSummary: error ?? (stateOf(status, "") === "FAILED" ? `It was ${status}.` : undefined),
  })),
});

/** `tasksets` are the cluster's last, newest first. */
export function rafayStatusOf(
  { spec }: RafayCluster,
  tasksets: readonly TasksetReply[],
): Reply<typeof rafayStatusSchema> {
  const { status = "succeeded", reason: given, tasks = [] } = tasksets[0] ?? {};
  const reason = given ?? tasks.find(({ error }) => error)?.error ?? undefined;
  const conditionStatus = status === "succeeded" ? "StatusOK" : isActive(status) ? "StatusSubmitted" : "StatusFailed";
  return {
    // daytwo knows only clusters that exist.
    provisionStatus: "CLUSTER_PROVISION_COMPLETE",
    blueprint: spec.blueprintConfig?.name,
    conditions: [{ type: "ClusterSpecApplied", status: conditionStatus, reason }],
    lastTasksets: tasksets.map(rafayTasksetOf),
    commonStatus: { conditionStatus, reason },
  };
}
