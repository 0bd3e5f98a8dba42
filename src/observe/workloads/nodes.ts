import { z } from "zod";
import { TAINT_EFFECTS } from "../../model/desired.ts";
import { instanceIdOf } from "../../model/instance-id.ts";
import { conditions, count, flag, holds, listOf, named, part, resourceList, text, textMap } from "./fields.ts";
import { reader } from "./gathered.ts";
import { amountsOf, resourcesOf } from "./quantity.ts";

export const nodes = reader(
  z.object({
    metadata: named.extend({ labels: textMap }),
    spec: part({
      providerID: text,
      unschedulable: flag,
      taints: listOf(z.object({ key: z.string(), value: text, effect: z.enum(TAINT_EFFECTS) })),
    }),
    status: part({ allocatable: resourceList, capacity: resourceList, conditions }),
  }),
  ({ metadata: { name, labels }, spec, status }, into) => {
    into.nodes.set(name, {
      name,
      labels: into.shared.of(labels ?? {}),
      taints: into.shared.of(
        (spec?.taints ?? []).map(({ key, value, effect }) => ({ key, value: value ?? "", effect })),
      ),
      cordoned: spec?.unschedulable ?? false,
      ready: holds(status?.conditions, "Ready"),
      allocatable: into.shared.of({ pods: 0, ...resourcesOf(amountsOf(status?.allocatable ?? status?.capacity)) }),
      volumeLimits: into.shared.of({}),
      instanceId: instanceIdOf(spec?.providerID),
    });
  },
);

export const csiNodes = reader(
  z.object({
    metadata: named,
    spec: part({ drivers: listOf(z.object({ name: z.string(), allocatable: part({ count }) })) }),
  }),
  ({ metadata, spec }, into) => {
    const limits = (spec?.drivers ?? []).flatMap(({ name, allocatable }) =>
      typeof allocatable?.count === "number" ? [[name, allocatable.count] as const] : [],
    );
    into.volumeLimits.set(metadata.name, into.shared.of(Object.fromEntries(limits)));
  },
);
