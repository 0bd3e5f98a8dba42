import type { TextMap } from "../../model/desired.ts";
import type { HostPort, NodeRules, PodSpec, PodTemplate, PodTerm, Spread } from "../../model/pod.ts";
import { selectorOf, selectorOfLabels } from "../../model/selectors.ts";
import type { RawPodSpec, RawPodTerm, RawTemplate } from "./pod-schema.ts";
import { isSidecar, requestsOf } from "./requests.ts";
import { nodeTermOf } from "./selectors.ts";
import { rememberingLast, type SharedParts } from "./shared-parts.ts";

const DEFAULT_GRACE_SECONDS = 30;

function nodeRulesOf({ nodeSelector, affinity, tolerations }: RawPodSpec): NodeRules {
  const rules = affinity?.nodeAffinity;
  return {
    nodeSelector: selectorOfLabels(nodeSelector),
    required: rules?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms.map(nodeTermOf),
    preferred: (rules?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ weight, preference }) => ({
      weight,
      term: nodeTermOf(preference),
    })),
    tolerations: (tolerations ?? []).map((toleration) => ({
      key: toleration.key ?? "",
      operator: toleration.operator || "Equal",
      value: toleration.value ?? "",
      effect: toleration.effect ?? "",
      seconds: toleration.tolerationSeconds ?? undefined,
    })),
  };
}

function hostPortsOf({ containers, initContainers, hostNetwork }: RawPodSpec): HostPort[] {
  return [...(initContainers ?? []).filter(isSidecar), ...containers]
    .flatMap((container) => container.ports ?? [])
    .map(({ hostIP, protocol, hostPort, containerPort }) => ({
      ip: hostIP || "0.0.0.0",
      protocol: protocol || "TCP",
      port: hostPort || (hostNetwork && containerPort) || 0,
    }))
    .filter(({ port }) => port > 0);
}

const podTermOf = (term: RawPodTerm): PodTerm => ({
  selector: selectorOf(term.labelSelector),
  namespaces: term.namespaces ?? [],
  namespaceSelector: selectorOf(term.namespaceSelector),
  matchLabelKeys: term.matchLabelKeys ?? [],
  mismatchLabelKeys: term.mismatchLabelKeys ?? [],
  topologyKey: term.topologyKey,
});

function affinitiesOf({ affinity }: RawPodSpec): Pick<PodSpec, "affinity" | "antiAffinity" | "preferences"> {
  const { podAffinity, podAntiAffinity } = affinity ?? {};
  const preferences = (rules: typeof podAffinity, sign: number) =>
    (rules?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ weight, podAffinityTerm }) => ({
      weight: sign * weight,
      term: podTermOf(podAffinityTerm),
    }));
  return {
    affinity: podAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.map(podTermOf) ?? [],
    antiAffinity: podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.map(podTermOf) ?? [],
    preferences: [...preferences(podAffinity, 1), ...preferences(podAntiAffinity, -1)],
  };
}

const spreadOf = ({ topologySpreadConstraints }: RawPodSpec): Spread[] =>
  (topologySpreadConstraints ?? []).map((constraint) => ({
    selector: selectorOf(constraint.labelSelector),
    matchLabelKeys: constraint.matchLabelKeys ?? [],
    topologyKey: constraint.topologyKey,
    maxSkew: constraint.maxSkew,
    minDomains: constraint.minDomains || 1,
    hard: constraint.whenUnsatisfiable === "DoNotSchedule",
    honorsAffinity: constraint.nodeAffinityPolicy !== "Ignore",
    honorsTaints: constraint.nodeTaintsPolicy === "Honor",
  }));

/** A colon before the last slash belongs to the registry's port. */
const withoutVersion = (image: string): string => image.replace(/@.*/, "").replace(/:[^/:]*$/, "");

/** EKS's webhook adds one of these volumes to a pod that has a role. */
const isRoleToken = (name: string | null | undefined): boolean =>
  name === "aws-iam-token" || name === "eks-pod-identity-token";

function podSpecOf(spec: RawPodSpec): PodSpec {
  const volumes = spec.volumes ?? [];
  const { requests, scoredRequests } = requestsOf(spec);
  const { affinity, antiAffinity, preferences } = affinitiesOf(spec);
  return {
    requests,
    scoredRequests,
    affinity,
    antiAffinity,
    preferences,
    nodeRules: nodeRulesOf(spec),
    hostPorts: hostPortsOf(spec),
    spread: spreadOf(spec),
    priority: spec.priority ?? undefined,
    priorityClassName: spec.priorityClassName || undefined,
    neverPreempts: spec.preemptionPolicy === "Never",
    schedulerName: spec.schedulerName || "default-scheduler",
    hasSchedulingGates: Boolean(spec.schedulingGates?.length),
    hasResourceClaims: Boolean(spec.resourceClaims?.length),
    hostNetwork: spec.hostNetwork ?? false,
    hasOwnRole: volumes.some(({ name }) => isRoleToken(name)),
    hasLocalData: volumes.some(({ emptyDir, hostPath }) => hostPath || (emptyDir && !emptyDir.medium)),
    inlineDisks: volumes.flatMap(({ awsElasticBlockStore }) => awsElasticBlockStore?.volumeID ?? []),
    ephemeralClasses: volumes.flatMap(({ ephemeral }) =>
      ephemeral ? (ephemeral.volumeClaimTemplate?.spec?.storageClassName ?? "") : [],
    ),
    graceSeconds: spec.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS,
    images: spec.containers.flatMap(({ image }) => (image ? withoutVersion(image) : [])),
  };
}

/** A reader of pods and their templates, whose equal parts are shared. It uses up what it is given, which is a copy. */
export function templateReader(shared: SharedParts): (template: RawTemplate) => PodTemplate {
  const labelsOf = rememberingLast((labels: TextMap) => shared.of(labels));
  const specOf = rememberingLast((spec: RawPodSpec) => shared.of(podSpecOf(spec)));
  return ({ metadata, spec }) => {
    const claims: string[] = [];
    const volumes: RawPodSpec["volumes"] = [];
    for (const volume of spec.volumes ?? []) {
      if (volume.persistentVolumeClaim) claims.push(volume.persistentVolumeClaim.claimName);
      if (
        volume.emptyDir ||
        volume.hostPath ||
        volume.awsElasticBlockStore ||
        volume.ephemeral ||
        isRoleToken(volume.name)
      ) {
        volumes.push(volume);
      }
    }
    const nodeName = spec.nodeName || undefined;
    // Without what differs between the pods of one workload, their spec is worked out once for all of them.
    spec.nodeName = undefined;
    spec.volumes = volumes;
    return { labels: labelsOf(metadata?.labels ?? {}), spec: specOf(spec), claims: shared.of(claims), nodeName };
  };
}
