import { z } from "zod";
import { listOf, named, namespaced, namespaceOf, oneOf, part, text, texts } from "./fields.ts";
import { reader } from "./gathered.ts";
import { nodeSelector, nodeTermOf } from "./selectors.ts";

const EBS_DRIVER = "ebs.csi.aws.com";
const OLD_CLASS = "volume.beta.kubernetes.io/storage-class";

export const claims = reader(
  z.object({
    metadata: namespaced.extend({ deletionTimestamp: text, annotations: part({ [OLD_CLASS]: text }) }),
    spec: part({ volumeName: text, storageClassName: text, accessModes: texts }),
    status: part({ phase: text }),
  }),
  ({ metadata, spec, status }, into, { key }) => {
    into.claims.set(key, {
      namespace: namespaceOf(metadata),
      name: metadata.name,
      // A claim may name the volume that it wants before it has it.
      volumeName: status?.phase === "Pending" ? undefined : spec?.volumeName || undefined,
      storageClass: metadata.annotations?.[OLD_CLASS] ?? spec?.storageClassName ?? undefined,
      accessModes: into.shared.of(spec?.accessModes ?? []),
      deleting: Boolean(metadata.deletionTimestamp),
    });
  },
);

const label = z.string().optional();

export const volumes = reader(
  z.object({
    metadata: named.extend({
      labels: part({
        "topology.kubernetes.io/zone": label,
        "topology.kubernetes.io/region": label,
        "failure-domain.beta.kubernetes.io/zone": label,
        "failure-domain.beta.kubernetes.io/region": label,
      }),
    }),
    spec: part({
      csi: part({ driver: z.string() }),
      awsElasticBlockStore: part({}),
      nodeAffinity: part({ required: nodeSelector }),
    }),
  }),
  ({ metadata: { name, labels }, spec }, into) => {
    into.volumes.set(name, {
      name,
      driver: spec?.awsElasticBlockStore ? EBS_DRIVER : spec?.csi?.driver,
      nodeAffinity: into.shared.of(spec?.nodeAffinity?.required?.nodeSelectorTerms.map(nodeTermOf)),
      topologyLabels: into.shared.of(labels ?? {}),
    });
  },
);

export const storageClasses = reader(
  z.object({
    metadata: named.extend({
      annotations: part({
        "storageclass.kubernetes.io/is-default-class": text,
        "storageclass.beta.kubernetes.io/is-default-class": text,
      }),
    }),
    provisioner: z.string(),
    volumeBindingMode: oneOf("Immediate", "WaitForFirstConsumer"),
    allowedTopologies: listOf(
      z.object({ matchLabelExpressions: listOf(z.object({ key: z.string(), values: z.array(z.string()) })) }),
    ),
  }),
  ({ metadata: { name, annotations }, provisioner, volumeBindingMode, allowedTopologies }, into) => {
    const terms = (allowedTopologies ?? []).map(({ matchLabelExpressions }) =>
      nodeTermOf({ matchExpressions: matchLabelExpressions?.map((expression) => ({ ...expression, operator: "In" })) }),
    );
    into.storageClasses.set(name, {
      name,
      isDefault: Object.values(annotations ?? {}).includes("true"),
      provisioner: provisioner === "kubernetes.io/aws-ebs" ? EBS_DRIVER : provisioner,
      waitsForConsumer: volumeBindingMode === "WaitForFirstConsumer",
      allowedTopologies: terms.length > 0 ? into.shared.of(terms) : undefined,
    });
  },
);
