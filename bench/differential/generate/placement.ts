import { among, DEDICATED, GROUP, HOSTNAME, ZONE } from "../manifests.ts";

export const MAINTENANCE = "maintenance";
const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";

/** The part of a pod's spec that says where it may run. Its rules about nodes all admit the node `home`. */
export function placement(dice, { self, home, earlier, layout, change }) {
  return {
    nodeSelector: dice.often("node-rules", 0.3) ? nodeSelector(dice, home) : undefined,
    tolerations: tolerations(dice, home, change),
    affinity: {
      nodeAffinity: nodeAffinity(dice, home, layout),
      podAffinity: dice.often("pod-affinity", 0.25) ? podRule(dice, self, dice.pick([self, ...earlier])) : undefined,
      podAntiAffinity: dice.often("pod-affinity", 0.5)
        ? podRule(dice, self, dice.chance(0.65) ? self : dice.pick([self, ...earlier]))
        : undefined,
    },
    topologySpreadConstraints: dice
      .shuffled([ZONE, HOSTNAME])
      .filter((_, index) => dice.often("spread", index === 0 ? 0.6 : 0.15))
      .map((topologyKey) => spread(dice, self, topologyKey)),
  };
}

function nodeSelector(dice, { name, zone, group }) {
  const choices = { disk: group.labels.disk, [ZONE]: zone, [GROUP]: group.name, [HOSTNAME]: name };
  const key = dice.weighted({ disk: 4, [ZONE]: 3, [GROUP]: 2, [HOSTNAME]: 1 });
  return { [key]: choices[key] };
}

function nodeAffinity(dice, home, { nodes, zones }) {
  const term = ({ name, zone, group }) => {
    const generation = Number(group.labels.generation);
    const expression = () =>
      dice.pick([
        among(ZONE, zone, dice.pick(zones)),
        among(GROUP, group.name, dice.pick(nodes).group.name),
        { key: "disk", operator: "NotIn", values: [group.labels.disk === "ssd" ? "hdd" : "ssd"] },
        { key: "disk", operator: "Exists" },
        { key: "spot", operator: "DoesNotExist" },
        { key: "generation", operator: "Gt", values: [String(generation - 1)] },
        { key: "generation", operator: "Lt", values: [String(generation + 1)] },
      ]);
    if (dice.chance(0.06)) return { matchFields: [among("metadata.name", name)] };
    return { matchExpressions: Array.from({ length: dice.pick([1, 1, 2]) }, expression) };
  };
  const terms = [term(home), ...(dice.chance(0.3) ? [term(dice.pick(nodes))] : [])];
  return {
    [REQUIRED]: dice.often("node-rules", 0.4) ? { nodeSelectorTerms: terms } : undefined,
    [PREFERRED]: dice.often("node-rules", 0.4)
      ? [{ weight: dice.between(1, 100), preference: term(dice.pick(nodes)) }]
      : undefined,
  };
}

function tolerations(dice, { group }, change) {
  const own = group.taints.map((taint) =>
    dice.pick([taint, taint, { key: DEDICATED, operator: "Exists" }, { key: DEDICATED, value: taint.value }]),
  );
  const broad = dice.pick([
    { operator: "Exists" },
    { operator: "Exists", effect: "NoSchedule" },
    { operator: "Exists", effect: "NoExecute" },
    { key: "node.kubernetes.io/unschedulable", operator: "Exists" },
  ]);
  const forChange = dice.pick([{ operator: "Exists" }, { value: "true" }, { value: "false" }]);
  return [
    ...own,
    ...(dice.often("taints", 0.3) ? [{ key: DEDICATED, operator: "Exists", effect: "NoSchedule" }] : []),
    ...(dice.often("taints", 0.08) ? [broad] : []),
    ...(change.addTaints?.length && dice.chance(0.35) ? [{ key: MAINTENANCE, ...forChange }] : []),
  ];
}

function podRule(dice, self, target) {
  const { namespace } = target;
  const scope = dice.pick([
    { namespaces: [namespace] },
    { namespaceSelector: {} },
    { namespaceSelector: { matchLabels: { tier: namespace } } },
    ...(namespace === self.namespace ? [{}, {}, {}] : []),
  ]);
  const term = {
    labelSelector: dice.chance(0.85)
      ? { matchLabels: { app: target.name } }
      : { matchExpressions: [among("team", target.team)] },
    topologyKey: dice.pick([HOSTNAME, HOSTNAME, ZONE]),
    ...scope,
    ...(target === self && dice.chance(0.15) ? { matchLabelKeys: ["pod-template-hash"] } : {}),
  };
  return dice.chance(0.75)
    ? { [REQUIRED]: [term] }
    : { [PREFERRED]: [{ weight: dice.between(1, 100), podAffinityTerm: term }] };
}

function spread(dice, self, topologyKey) {
  const isHard = dice.chance(0.8);
  const isByTeam = dice.chance(0.25);
  return {
    topologyKey,
    maxSkew: dice.pick([1, 1, 2]),
    whenUnsatisfiable: isHard ? "DoNotSchedule" : "ScheduleAnyway",
    labelSelector: { matchLabels: isByTeam ? { team: self.team } : { app: self.name } },
    matchLabelKeys: dice.chance(0.3) ? [isByTeam ? "app" : "pod-template-hash"] : undefined,
    minDomains: isHard && dice.chance(0.2) ? dice.between(2, 4) : undefined,
    nodeAffinityPolicy: dice.pick([undefined, undefined, "Honor", "Ignore"]),
    nodeTaintsPolicy: dice.pick([undefined, undefined, "Honor", "Ignore"]),
  };
}
