import { PHASE_ANNOTATION, READY_ANNOTATION } from "../../../src/sandbox/kubernetes/steering.ts";
import {
  among,
  boundClaim,
  CLAIM_TEMPLATES,
  container,
  DEDICATED,
  EBS_ZONE,
  HOSTNAME,
  NAMESPACES,
  ONE_UNREADY,
  workload,
  ZONE,
} from "../manifests.ts";
import { GPU } from "./nodes.ts";
import { placement } from "./placement.ts";

const KIND_WEIGHTS = { Deployment: 14, StatefulSet: 7, ReplicaSet: 2, ReplicationController: 2, Job: 1 };

/** Drafts of workloads, each with roughly what one of its pods `needs`. */
export function draftWorkloads(dice, layout, change) {
  const drafts = [];
  const wanted = dice.between(5, 18);
  for (let pods = 0; pods < wanted; pods += drafts.at(-1).replicas) {
    drafts.push(draft(dice, { name: `w${drafts.length + 1}`, earlier: [...drafts], layout, change }));
  }
  const daemons = Array.from({ length: dice.pick([0, 0, 1, 1, 1, 2]) }, (_, index) => daemon(dice, `d${index + 1}`));
  return [...daemons, ...drafts];
}

export function workloadObjects({ kind, name, namespace, team, replicas, annotations, pod, fields, storage = [] }) {
  return [...storage, workload(kind, name, { namespace, labels: { team }, replicas, annotations, pod, ...fields })];
}

const identity = (dice, name) => ({
  name,
  namespace: NAMESPACES[dice.pick([0, 0, 1])],
  team: dice.pick(["red", "green", "blue"]),
});

function draft(dice, { name, earlier, layout, change }) {
  const unusual = dice.often("states", 0.25) && dice.weighted({ Pod: 3, Job: 2 });
  const kind = unusual || (dice.often("volumes", 0.4) ? "StatefulSet" : dice.weighted(KIND_WEIGHTS));
  const replicas = { Pod: 1, Job: dice.between(1, 2) }[kind] ?? dice.pick([1, 2, 2, 2, 3, 3, 4, 5]);
  const self = { ...identity(dice, name), kind, replicas };
  const home = dice.pick(layout.nodes);
  const { needs, ...containers } = resources(dice, home);
  const { storage, volumes, volumeClaimTemplates } = disks(dice, self, home, layout);
  const annotations = state(dice, self);
  // Naming its node skips the scheduler. Against a NoExecute taint, such a pod would be made and removed for ever.
  const canBePinned = change.kind !== "configure" && home.group.taints.length === 0 && !storage;
  const pod = {
    ...containers,
    ...placement(dice, { self, home, earlier, layout, change }),
    volumes,
    priorityClassName: dice.often("priorities", 0.7) ? dice.weighted({ low: 3, high: 3, patient: 1 }) : undefined,
    nodeName: canBePinned && replicas === 1 && dice.often("node-rules", 0.08) ? home.name : undefined,
  };
  const fields = {
    StatefulSet: { podManagementPolicy: dice.pick(["OrderedReady", "Parallel"]), volumeClaimTemplates },
    Job: { backoffLimit: dice.pick([0, 1, 2, 6]), podFailurePolicy: dice.chance(0.2) ? IGNORE_DISRUPTIONS : undefined },
  }[kind];
  return { ...self, needs, annotations, pod, fields, storage };
}

const IGNORE_DISRUPTIONS = { rules: [{ action: "Ignore", onPodConditions: [{ type: "DisruptionTarget" }] }] };

function daemon(dice, name) {
  const cpu = dice.pick([0, 250, 250]);
  const pod = {
    containers: [container("main", { cpu: `${cpu}m` }, { ports: dice.often("ports", 0.3) ? [port(dice)] : [] })],
    nodeSelector: dice.chance(0.3) ? { disk: "ssd" } : undefined,
    tolerations: dice.pick([
      [{ operator: "Exists" }],
      [{ operator: "Exists" }],
      [{ key: DEDICATED, operator: "Exists" }],
      [],
    ]),
    priorityClassName: dice.chance(0.6) ? "system-node-critical" : undefined,
  };
  const team = dice.chance(0.15) ? "red" : "platform";
  return { ...identity(dice, name), team, kind: "DaemonSet", replicas: 1, needs: { cpu, memory: 0, pods: 1 }, pod };
}

function port(dice) {
  const hostPort = dice.pick([8080, 8080, 9090, 9091]);
  const hostIP = dice.pick([undefined, undefined, "127.0.0.1", "127.0.0.2"]);
  return { containerPort: hostPort, hostPort, hostIP, protocol: dice.pick(["TCP", "TCP", "UDP"]) };
}

function resources(dice, { group }) {
  const cpu = dice.pick([0, 250, 250, 500, 500, 750, 1000]);
  const memory = dice.pick([0, 256, 256, 512, 1024]);
  const requests = {
    ...(cpu ? { cpu: `${cpu}m` } : {}),
    ...(memory ? { memory: `${memory}Mi` } : {}),
    ...(group.gpus && dice.chance(0.3) ? { [GPU]: "1" } : {}),
  };
  const [init, sidecar, overhead] = [cpu + 250, 250, 250].map((size) => (dice.often("resources", 0.25) ? size : 0));
  const initContainers = dice.shuffled([
    ...(init ? [container("init", { cpu: `${init}m` })] : []),
    ...(sidecar ? [container("sidecar", { cpu: `${sidecar}m` }, { restartPolicy: "Always" })] : []),
  ]);
  return {
    needs: { cpu: Math.max(cpu + sidecar, init) + overhead, memory, pods: 1 },
    containers: [container("main", requests, { ports: dice.often("ports", 0.4) ? [port(dice)] : [] })],
    initContainers,
    runtimeClassName: overhead ? "isolated" : undefined,
  };
}

function disks(dice, { kind, name, namespace, replicas }, home, { nodes }) {
  const isStateful = kind === "StatefulSet";
  if (!(isStateful || replicas === 1) || !(dice.often("volumes", 0.8) || (isStateful && dice.chance(0.2)))) return {};

  const style = dice.weighted({ ebs: 5, zone: 2, labelled: 1, local: 1 });
  const claim = (claimName, { name: host, zone }) =>
    boundClaim(claimName, {
      namespace,
      local: style === "local",
      requirement: { ebs: among(EBS_ZONE, zone), zone: among(ZONE, zone), local: among(HOSTNAME, host) }[style],
      labels: style === "labelled" ? { [ZONE]: zone } : undefined,
      mode: dice.chance(0.15) ? "ReadWriteOncePod" : undefined,
    });
  if (!isStateful) {
    return { storage: claim(name, home), volumes: [{ name: "data", persistentVolumeClaim: { claimName: name } }] };
  }
  const hosts = [home, ...dice.shuffled(nodes.filter((other) => other !== home))];
  const storage = Array.from({ length: replicas }, (_, n) => claim(`data-${name}-${n}`, hosts[n % hosts.length]));
  return { storage: storage.flat(), volumeClaimTemplates: CLAIM_TEMPLATES };
}

function state(dice, { kind, replicas }) {
  if (kind === "Pod" && dice.chance(0.5)) return { [PHASE_ANNOTATION]: dice.pick(["Succeeded", "Failed"]) };
  if (!dice.often("states", 0.35)) return {};
  return dice.pick([
    { [READY_ANNOTATION]: "false" },
    { [PHASE_ANNOTATION]: "Pending" },
    ...Array(replicas > 1 ? 2 : 0).fill({ [ONE_UNREADY]: "true" }),
  ]);
}
