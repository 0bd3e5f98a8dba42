import type { AutoScalingGroup } from "../../autoscaling/records.ts";
import { parseMinor } from "../../catalog/kubernetes-versions.ts";
import type { Region } from "../../cloud/region.ts";
import type { Instance, TemplateVersion } from "../../ec2/records.ts";
import { profileIn } from "../../iam/instance-profiles.ts";
import type { Work } from "../../kubernetes/work.ts";
import type { Cluster, NodeGroup, NodeImage } from "../records.ts";
import { type Bootstrap, bootstrapOf } from "./bootstrap.ts";
import { admitted } from "./node-access.ts";
import type { Membership } from "./node-object.ts";

const EFFECTS = { NO_SCHEDULE: "NoSchedule", PREFER_NO_SCHEDULE: "PreferNoSchedule", NO_EXECUTE: "NoExecute" } as const;

function ofManaged(group: NodeGroup, { launchedFrom }: Instance): Membership {
  const { minor, ami, template } = group.imageHistory.get(launchedFrom) ?? group.image;
  return {
    labels: {
      ...group.labels,
      "eks.amazonaws.com/nodegroup": group.name,
      "eks.amazonaws.com/nodegroup-image": launchedFrom.data.ImageId ?? "",
      "eks.amazonaws.com/capacityType": group.capacityType,
      ...(template && {
        "eks.amazonaws.com/sourceLaunchTemplateId": template.template.id,
        "eks.amazonaws.com/sourceLaunchTemplateVersion": String(template.number),
      }),
    },
    taints: group.taints.map(({ key, value, effect }) => ({ key, value, effect: EFFECTS[effect] })),
    minor,
    capsPods: ami !== undefined,
    diskGiB: group.diskSize,
  };
}

/** By launch template version, since Nodes are looked at with every request. */
const bootstraps = new WeakMap<TemplateVersion, Map<Cluster, Bootstrap | undefined>>();

function bootstrapFrom(region: Region, cluster: Cluster, template: TemplateVersion): Bootstrap | undefined {
  const known = bootstraps.get(template) ?? new Map<Cluster, Bootstrap | undefined>();
  const { ImageId = "", UserData = "" } = template.data;
  const image = region.images.get(ImageId);
  if (!known.has(cluster)) bootstraps.set(template, known.set(cluster, image && bootstrapOf(UserData, image, cluster)));
  return known.get(cluster);
}

const isSeeded = (cluster: Cluster, { data }: TemplateVersion): boolean =>
  cluster.seededUserData.has(data.UserData ?? "");

/** EKS tells a node how to join, unless it runs a custom image. */
export const canBootstrap = (region: Region, cluster: Cluster, { ami, template }: NodeImage): boolean =>
  !!ami || !template || isSeeded(cluster, template) || !!bootstrapFrom(region, cluster, template);

/** Undefined unless its user data makes it join this cluster. */
function ofSelfManaged(
  region: Region,
  cluster: Cluster,
  { kubelet }: AutoScalingGroup,
  instance: Instance,
): Membership | undefined {
  const { id, spot, launchedFrom } = instance;
  const seeded = kubelet?.cluster === cluster.name ? kubelet : undefined;
  const told = seeded && isSeeded(cluster, launchedFrom) ? seeded : bootstrapFrom(region, cluster, launchedFrom);
  if (!told) return undefined;
  const own = seeded && { [`${seeded.toolDomain}/instance-id`]: id, "node-lifecycle": spot ? "spot" : "on-demand" };
  const named = /[-_](1\.\d\d)(?![.\d])/.exec(region.images.get(launchedFrom.data.ImageId ?? "")?.name ?? "")?.[1];
  const minor = parseMinor(named) ?? seeded?.minor ?? cluster.minor;
  return { labels: { ...told.labels, ...own }, taints: told.taints, minor, capsPods: false };
}

/** Whether it runs as another cluster's file made it, so that its user data need not be read. */
function belongsElsewhere(region: Region, cluster: Cluster, { kubelet, instances }: AutoScalingGroup): boolean {
  const other = kubelet && kubelet.cluster !== cluster.name && region.clusters.get(kubelet.cluster);
  return !!other && instances.every(({ launchedFrom }) => isSeeded(other, launchedFrom));
}

/** Every instance that should be a Node of the cluster. Those of a group that failed to start never joined. */
export function* membersOf(region: Region, cluster: Cluster): Work<[Instance, Membership][]> {
  const managed = [...cluster.nodeGroups.values()]
    .filter(({ joined }) => joined)
    .flatMap((group) =>
      group.autoScalingGroup.instances
        .filter(({ launchedFrom }) =>
          canBootstrap(region, cluster, group.imageHistory.get(launchedFrom) ?? group.image),
        )
        .map((instance): [Instance, Membership] => [instance, ofManaged(group, instance)]),
    );
  const groups = region.clusterIndex.selfManaged().filter((group) => !belongsElsewhere(region, cluster, group));
  const applicants = groups.flatMap((group) =>
    group.instances.flatMap((instance) => {
      const role = profileIn(cluster, instance.launchedFrom.data)?.role;
      const membership = role && ofSelfManaged(region, cluster, group, instance);
      return membership ? [{ instance, membership, role }] : [];
    }),
  );
  const roles = yield* admitted(
    cluster,
    applicants.map(({ role }) => role),
  );
  const selfManaged = applicants.filter(({ role }) => roles.has(role));
  return [...managed, ...selfManaged.map(({ instance, membership }): [Instance, Membership] => [instance, membership])];
}
