import { showRef } from "../model/blueprint/inventory.ts";
import type { WorkloadChange } from "../model/blueprint/placement.ts";
import { remembered } from "../model/maps.ts";
import type { Plan, Step } from "../model/plan.ts";
import type { OwnerReference, PodSpec, PodTemplate } from "../model/pod.ts";
import type { Workloads } from "../model/workloads.ts";

/** The steps that do not wait for the blueprint. */
export function stepsUpToSync({ steps }: Plan): Step[] {
  const later = new Set<string>();
  for (const { id, operation, after } of steps) {
    if (/^cluster\.(blueprint|placement)$/.test(operation) || after.some((other) => later.has(other))) later.add(id);
  }
  return steps.filter(({ id }) => !later.has(id));
}

function placedSpec(spec: PodSpec, { from, to }: WorkloadChange): PodSpec {
  const { nodeSelector, tolerations } = spec.nodeRules;
  const governed = Object.keys({ ...from.nodeSelector, ...to.nodeSelector });
  const isFormer = ({ key, value, effect }: (typeof tolerations)[number]): boolean =>
    from.tolerations.some(
      (old) => (old.key ?? "") === key && (old.value ?? "") === value && (old.effect ?? "") === effect,
    );
  const nodeRules = {
    ...spec.nodeRules,
    nodeSelector: [
      ...nodeSelector.filter(({ key }) => !governed.includes(key)),
      ...Object.entries(to.nodeSelector).map(([key, value]) => ({ key, operator: "In" as const, values: [value] })),
    ],
    tolerations: [
      ...tolerations.filter((each) => !isFormer(each)),
      ...to.tolerations.map(({ key = "", operator, value = "", effect = "", tolerationSeconds: seconds }) => ({
        key,
        operator,
        value,
        effect,
        seconds,
      })),
    ],
  };
  return { ...spec, nodeRules };
}

/**
 * The workloads as the steps after a sync will find them: less what it removes, and asking for the new placement. Their
 * pods are left on their nodes, so that a drain has to find room for them where they now belong.
 */
export function afterSync(plan: Plan, workloads: Workloads): Workloads {
  const change = plan.steps.find((step) => step.workloads)?.workloads;
  if (!change || stepsUpToSync(plan).some(({ disruptive }) => disruptive)) return workloads;
  const [removed, placed] = [new Set(change.removed), new Set(change.placed)];
  const owners = new Map(workloads.owners.map((owner) => [owner.uid, owner]));
  const nameOf = (kind: string, name: string, namespace?: string): string => showRef({ kind, name, namespace });
  /** A Deployment is two steps above its pods. */
  const isIn = (names: Set<string>, namespace: string, owner: OwnerReference | undefined): boolean =>
    [owner, owner && owners.get(owner.uid)?.owner].some(
      (each) => each && names.has(nameOf(each.kind, each.name, namespace)),
    );
  // The forecast tells pods of a kind by the identity of their spec.
  const specs = new Map<PodSpec, PodSpec>();
  const moved = <T extends PodTemplate>(template: T): T => ({
    ...template,
    spec: remembered(specs, template.spec, () => placedSpec(template.spec, change)),
  });

  return {
    ...workloads,
    pods: workloads.pods
      .filter(({ namespace, owner }) => !isIn(removed, namespace, owner))
      .map((pod) => (isIn(placed, pod.namespace, pod.owner) ? moved(pod) : pod)),
    owners: workloads.owners
      .filter((owner) => !isIn(removed, owner.namespace, owner))
      .map((owner) =>
        owner.template && isIn(placed, owner.namespace, owner) ? { ...owner, template: moved(owner.template) } : owner,
      ),
    budgets: workloads.budgets.filter(
      ({ name, namespace }) => !removed.has(nameOf("PodDisruptionBudget", name, namespace)),
    ),
    webhooks: workloads.webhooks.filter(({ configuration }) =>
      ["Mutating", "Validating"].every((kind) => !removed.has(nameOf(`${kind}WebhookConfiguration`, configuration))),
    ),
  };
}
