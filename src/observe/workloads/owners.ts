import { z } from "zod";
import { selectorOf, selectorOfLabels } from "../../model/selectors.ts";
import { conditions, count, holds, listOf, namespaceOf, oneOf, owned, part, text, textMap } from "./fields.ts";
import { type Entry, type Gathered, type GatheredOwner, reader } from "./gathered.ts";
import { podTemplate } from "./pod-schema.ts";
import { labelSelector } from "./selectors.ts";

export const ownerSchema = z.object({ metadata: owned.extend({ uid: text }), status: part({ conditions }) });

export function addOwner(
  { metadata, status }: z.infer<typeof ownerSchema>,
  into: Gathered,
  { key, kind }: Entry,
  own: Partial<GatheredOwner>,
): void {
  const common = {
    kind,
    name: metadata.name,
    uid: metadata.uid ?? "",
    namespace: namespaceOf(metadata),
    owner: into.controllerOf(metadata),
    deleting: Boolean(metadata.deletionTimestamp),
    cannotCreate: holds(status?.conditions, "ReplicaFailure"),
  };
  into.owners.set(key, Object.assign(common, own));
}

const scaled = z.object({ replicas: count, selector: labelSelector });

export const deployments = reader(ownerSchema.extend({ spec: scaled }), (object, into, entry) => {
  const { replicas, selector } = object.spec;
  addOwner(object, into, entry, {
    replicas: replicas ?? 1,
    selector: into.shared.of(selectorOf(selector)),
  });
});

export const replicaSets = reader(
  ownerSchema.extend({ spec: scaled.extend({ template: podTemplate.nullish() }) }),
  (object, into, entry) => {
    const { replicas, selector, template } = object.spec;
    addOwner(object, into, entry, {
      replicas: replicas ?? 1,
      selector: into.shared.of(selectorOf(selector)),
      template: template && replicas !== 0 ? into.templateOf(template) : undefined,
    });
  },
);

export const replicationControllers = reader(
  ownerSchema.extend({ spec: z.object({ replicas: count, selector: textMap, template: podTemplate }) }),
  (object, into, entry) => {
    const { replicas, selector, template } = object.spec;
    const labels = Object.keys(selector ?? {}).length > 0 ? selector : template.metadata?.labels;
    addOwner(object, into, entry, {
      replicas: replicas ?? 1,
      selector: into.shared.of(selectorOfLabels(labels)),
      template: into.templateOf(template),
    });
  },
);

export const daemonSets = reader(
  ownerSchema.extend({ spec: z.object({ selector: labelSelector, template: podTemplate }) }),
  (object, into, entry) => {
    addOwner(object, into, entry, {
      selector: into.shared.of(selectorOf(object.spec.selector)),
      template: into.templateOf(object.spec.template),
    });
  },
);

export const statefulSets = reader(
  ownerSchema.extend({
    spec: scaled.extend({
      template: podTemplate,
      volumeClaimTemplates: listOf(z.object({ metadata: part({ name: text }) })),
      podManagementPolicy: oneOf("OrderedReady", "Parallel"),
      ordinals: part({ start: count }),
      updateStrategy: part({ type: text, rollingUpdate: part({ partition: count }) }),
    }),
    status: part({ conditions, updateRevision: text }),
  }),
  (object, into, entry) => {
    const { replicas, selector, template, volumeClaimTemplates, podManagementPolicy, ordinals, updateStrategy } =
      object.spec;
    // The controller puts each pod's own claim in place of a volume of the same name.
    const replaced = new Set(volumeClaimTemplates?.map(({ metadata }) => metadata?.name));
    const volumes = template.spec.volumes?.filter(({ name }) => !replaced.has(name));
    const firstOrdinal = ordinals?.start ?? 0;
    const held = updateStrategy?.type === "OnDelete" ? 0 : updateStrategy?.rollingUpdate?.partition;
    addOwner(object, into, entry, {
      replicas: replicas ?? 1,
      selector: into.shared.of(selectorOf(selector)),
      template: into.templateOf({ ...template, spec: { ...template.spec, volumes } }),
      statefulSet: {
        ordered: podManagementPolicy !== "Parallel",
        firstOrdinal,
        updateRevision: object.status?.updateRevision || undefined,
        partition: held ? firstOrdinal + held : 0,
      },
    });
  },
);

/** Anything else may own pods too. Its `spec` is its own affair, so no form of it is wrong. */
export const customOwners = reader(
  z.object({ metadata: ownerSchema.shape.metadata, spec: part({ replicas: count }).catch(undefined) }),
  (object, into, entry) => {
    addOwner(object, into, entry, { replicas: object.spec?.replicas ?? undefined });
  },
);
