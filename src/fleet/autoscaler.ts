import type { V1Container, V1Deployment } from "@kubernetes/client-node";
import { fromTagList } from "../aws/shapes.ts";
import type { Kube } from "../kube/client.ts";
import { isClusterAutoscaler } from "../model/autoscalers.ts";
import { AUTOSCALER_TAG } from "../model/ownership.ts";
import type { Group } from "./groups.ts";

/** A Cluster Autoscaler that runs. */
export interface Autoscaler {
  readonly name: string;
  readonly commandLine: string;
}

export async function readAutoscalers(kube: Kube): Promise<Autoscaler[]> {
  const found: Autoscaler[] = [];
  for await (const page of kube.pages<V1Deployment>("/apis/apps/v1/deployments")) {
    for (const { metadata, spec, status } of page) {
      const container = spec?.template.spec?.containers.find(({ image = "" }) =>
        isClusterAutoscaler({ images: [image.replace(/(:[^/]*)?(@.*)?$/, "")] }),
      );
      if (!container || !status?.readyReplicas) continue;
      found.push({ name: `${metadata?.namespace}/${metadata?.name}`, commandLine: commandLineOf(container) });
    }
  }
  return found;
}

function commandLineOf({ command = [], args = [], env = [] }: V1Container): string {
  const expanded = (reference: string, name: string): string =>
    env.find((variable) => variable.name === name)?.value ?? reference;
  return [...command, ...args].join(" ").replace(/\$\((\w+)\)/g, expanded);
}

/** Whether it is told of the group, by name or by tags. Undefined if its flags depend on what cannot be seen. */
function knowsOf({ commandLine }: Autoscaler, { scalingGroup }: Group): boolean | undefined {
  const valuesOf = (flag: RegExp): string[] => [...commandLine.matchAll(flag)].map(([, value = ""]) => value);
  const named = valuesOf(/--nodes[= ]["']?\d+:\d+:([^\s"']+)/g);
  const discovered = valuesOf(/--node-group-auto-discovery[= ]["']?asg:tag=([^\s"']+)/g);
  const tags = fromTagList(scalingGroup?.Tags);
  const hasTag = (wanted: string): boolean => {
    const [key = "", value] = wanted.split("=");
    return Object.hasOwn(tags, key) && (!value || tags[key] === value);
  };
  // Its flags are somewhere else, then, and most likely the usual ones.
  if (named.length + discovered.length === 0) return hasTag(AUTOSCALER_TAG);
  if (named.includes(scalingGroup?.AutoScalingGroupName ?? "")) return true;
  if (discovered.some((wanted) => wanted.split(",").every(hasTag))) return true;
  return [...named, ...discovered].some((value) => value.includes("$")) ? undefined : false;
}

/** EKS tags every managed group for Cluster Autoscaler, so the tag alone proves nothing. */
export function whoScales(
  group: Group,
  autoscalers: readonly Autoscaler[],
): [scales: boolean | undefined, why: string] {
  const [first] = autoscalers;
  if (!first) return [false, "No Cluster Autoscaler runs in the cluster."];
  if (group.minSize === group.maxSize) return [false, "Its minimum and maximum leave Cluster Autoscaler no room."];
  if (!group.scalingGroup) return [undefined, "Its Auto Scaling group was not found."];
  const manager = autoscalers.find((each) => knowsOf(each, group));
  if (manager) return [true, `${manager.name} manages it.`];
  return autoscalers.some((each) => knowsOf(each, group) === undefined)
    ? [undefined, `The flags of ${first.name} depend on a variable that cannot be read.`]
    : [false, `${first.name} runs, but neither names nor discovers it.`];
}
