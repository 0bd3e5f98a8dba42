// All that the package exports. Whatever is added here has to keep working in every later release.

export type {
  FindingData as Finding,
  ForecastData as Forecast,
  PlanData as Plan,
  TasksetData as Taskset,
} from "../model/data.ts";
export { DaytwoError } from "../model/errors.ts";
export type {
  AmiStatus,
  DisruptionBudget,
  HealthReport,
  MissingOffering,
  NodeGroupDetails,
  NodeGroupList,
  NodeGroupSummary,
  NodeInstance,
  ScaleReport,
} from "../model/fleet.ts";
export { Daytwo } from "./daytwo.ts";
export type {
  ClusterFile,
  DescribeOptions,
  ForecastQuestion,
  GroupOptions,
  ListOptions,
  PlanOptions,
  RunOptions,
  ScaleOptions,
  Settings,
} from "./options.ts";
