import { z } from "zod";
import { selectorOf, selectorOfLabels } from "../../model/selectors.ts";
import {
  flag,
  integer,
  listOf,
  named,
  namespaced,
  namespaceOf,
  oneOf,
  part,
  resourceList,
  text,
  textMap,
  texts,
} from "./fields.ts";
import { reader } from "./gathered.ts";
import { preemptionPolicy } from "./pod-schema.ts";
import { type Amounts, amountsOf, resourcesOf } from "./quantity.ts";
import { labelSelector } from "./selectors.ts";

// What decides whether a new pod is admitted, and as what.

export const namespaces = reader(z.object({ metadata: named.extend({ labels: textMap }) }), ({ metadata }, into) => {
  const { name, labels } = metadata;
  into.namespaces.set(name, { name, labels: { ...labels, "kubernetes.io/metadata.name": name } });
});

export const priorityClasses = reader(
  z.object({ metadata: named, value: integer, globalDefault: flag, preemptionPolicy }),
  ({ metadata: { name }, value, globalDefault, preemptionPolicy }, into) => {
    const neverPreempts = preemptionPolicy === "Never";
    into.priorityClasses.set(name, { name, value: value ?? 0, isDefault: globalDefault ?? false, neverPreempts });
  },
);

export const services = reader(
  z.object({ metadata: namespaced, spec: part({ type: text, selector: textMap }) }),
  ({ metadata, spec }, into, { key }) => {
    const selector = selectorOfLabels(spec?.selector);
    into.services.set(key, {
      namespace: namespaceOf(metadata),
      name: metadata.name,
      selector: selector.length > 0 && spec?.type !== "ExternalName" ? into.shared.of(selector) : undefined,
    });
  },
);

const rule = z.object({ operations: texts, apiGroups: texts, apiVersions: texts, resources: texts, scope: text });

function coversCreating(rules: z.infer<typeof rule>[] | null | undefined, resources: string[]): boolean {
  const has = (list: z.infer<typeof texts>, value: string) => list?.includes(value) || list?.includes("*");
  return (rules ?? []).some(
    (rule) =>
      has(rule.operations, "CREATE") &&
      has(rule.apiGroups, "") &&
      has(rule.apiVersions, "v1") &&
      rule.scope !== "Cluster" &&
      rule.resources?.some((resource) => resources.includes(resource)),
  );
}

const webhook = z.object({
  name: z.string(),
  failurePolicy: oneOf("Fail", "Ignore"),
  clientConfig: part({ service: part({ namespace: z.string(), name: z.string() }) }),
  rules: listOf(rule),
  namespaceSelector: labelSelector,
  objectSelector: labelSelector,
});

export const webhooks = reader(z.object({ metadata: named, webhooks: listOf(webhook) }), (object, into, { key }) => {
  const hooks = (object.webhooks ?? []).map((hook) => ({
    configuration: object.metadata.name,
    name: hook.name,
    failsClosed: hook.failurePolicy !== "Ignore",
    service: hook.clientConfig?.service ?? undefined,
    // To the API server, any subresource includes none.
    gatesPods: coversCreating(hook.rules, ["pods", "pods/*", "*", "*/*"]),
    // A policy engine such as Gatekeeper lists everything, and has no quarrel with evictions.
    gatesEvictions: coversCreating(hook.rules, ["pods/eviction", "*/eviction"]) && !coversCreating(hook.rules, ["*"]),
    namespaceSelector: into.shared.of(selectorOf(hook.namespaceSelector) ?? []),
    objectSelector: into.shared.of(selectorOf(hook.objectSelector) ?? []),
  }));
  into.webhooks.set(key, hooks);
});

/** What a quota's line counts, as a pod's requests name it. */
function resourceLimitedBy(line: string): string | undefined {
  if (/^(count\/)?pods$/.test(line)) return "pods";
  if (/^(cpu|memory|ephemeral-storage|hugepages-.*)$/.test(line)) return line;
  return line.match(/^requests\.(?!storage$)(.+)/)?.[1];
}

export const quotas = reader(
  z.object({
    metadata: namespaced,
    spec: part({
      hard: resourceList,
      scopes: texts,
      scopeSelector: part({ matchExpressions: listOf(z.object({ scopeName: text })) }),
    }),
    status: part({ used: resourceList }),
  }),
  ({ metadata, spec, status }, into, { key }) => {
    const scoped = !!(spec?.scopes?.length || spec?.scopeSelector?.matchExpressions?.length);
    const used = amountsOf(status?.used);
    const lines = [...amountsOf(spec?.hard)]
      .map(([line, limit]) => ({ line, resource: resourceLimitedBy(line), over: (used.get(line) ?? 0n) - limit }))
      .filter(({ line, resource }) => resource || line.startsWith("limits."));
    const excess: Amounts = new Map();
    for (const { resource, over } of scoped ? [] : lines) {
      if (resource && over > (excess.get(resource) ?? 0n)) excess.set(resource, over);
    }
    into.quotas.set(key, {
      namespace: namespaceOf(metadata),
      name: metadata.name,
      excess: resourcesOf(excess),
      otherwiseExceeded: lines.some(({ resource, over }) => over > 0n && (scoped || !resource)),
      full: lines.some(({ over }) => over === 0n),
      requires: ["cpu", "memory"].filter((name) => !scoped && lines.some(({ resource }) => resource === name)),
    });
  },
);
