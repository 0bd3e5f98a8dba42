import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { cluster, group, rafay, scratch, yamlOf } from "./files.ts";

const v3 = (kind, name, spec) => ({ apiVersion: "infra.k8smgmt.io/v3", kind, metadata: { name }, spec });

export const DEDICATED = { key: "dedicated", value: "system", effect: "NoSchedule" };
export const SYSTEM_GROUP = group("system", { desiredCapacity: 1, labels: { role: "system" }, taints: [DEDICATED] });
export const ON_SYSTEM = { nodeSelector: { role: "system" }, tolerations: [DEDICATED] };
export const FINISHES = { annotations: { "sandbox.daytwo.io/phase": "Succeeded" } };

/** A Rafay cluster with the groups `web` and `system`. `blueprint` is its name and, after a space, its version. */
export function clusterWith(blueprint, placement = undefined, groups = [group("web"), SYSTEM_GROUP], body = {}) {
  const [name, version] = blueprint?.split(" ") ?? [];
  const spec = { blueprintConfig: name && { name, version }, systemComponentsPlacement: placement };
  return rafay(cluster({ managedNodeGroups: groups, ...body }), spec);
}

export const configMap = (name, data = {}) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data });

export const WIDGETS = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "widgets.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind: "Widget", plural: "widgets" },
    versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
  },
};
export const widget = (name) => ({ apiVersion: "example.com/v1", kind: "Widget", metadata: { name } });

/** The Blueprint `base` at a version, followed by its Addon documents, each of which may have a `dependsOn`. */
export function blueprint(version, ...addons) {
  const customAddons = addons.map(({ metadata, spec, dependsOn }) => ({
    name: metadata.name,
    version: spec.version,
    dependsOn,
  }));
  return [v3("Blueprint", "base", { version, customAddons }), ...addons.map(({ dependsOn: _, ...addon }) => addon)];
}

/** Makes Addon documents for the namespace `shop`, and writes the files that they name. */
export function addonMaker() {
  const { path, write } = scratch();
  let count = 0;
  const fileOf = (content) => ({ name: `file://${write(`${++count}.yaml`, content)}` });
  const addon = (name, type, artifact, { version = "v1", dependsOn = undefined, options = undefined }) => ({
    ...v3("Addon", name, { version, namespace: "shop", artifact: { type, artifact, options } }),
    dependsOn,
  });
  return {
    manifests: (name, objects, more = {}) =>
      addon(name, "Yaml", { paths: [fileOf(objects.map(yamlOf).join("---\n"))] }, more),
    chart(name, templates, { values = [], ...more } = {}) {
      const folder = `chart-${++count}`;
      mkdirSync(join(path, folder, "templates"), { recursive: true });
      write(`${folder}/Chart.yaml`, { apiVersion: "v2", name, version: "1.0.0" });
      for (const [index, template] of templates.entries()) write(`${folder}/templates/${index}.yaml`, template);
      return addon(
        name,
        "Helm",
        { chartPath: { name: `file://${join(path, folder)}` }, valuesPaths: values.map(fileOf) },
        more,
      );
    },
  };
}

const PATHS = {
  configmaps: "/api/v1",
  secrets: "/api/v1",
  jobs: "/apis/batch/v1",
  widgets: "/apis/example.com/v1",
};

/** Reads the namespace `shop` back, with the world's own client. */
export function shopOf({ kube }) {
  const pathOf = (resource) => `${PATHS[resource] ?? "/apis/apps/v1"}/namespaces/shop/${resource}`;
  return {
    pathOf,
    get: (resource, name) => kube.get(`${pathOf(resource)}/${name}`),
    names: async (resource) =>
      (await kube.get(pathOf(resource))).items
        .map(({ metadata }) => metadata.name)
        .filter((name) => name !== "kube-root-ca.crt"),
    /** The node group of each of an app's pods. */
    async groupsOf(app) {
      const nodes = await kube.nodes();
      return (await kube.pods(app))
        .filter(({ metadata }) => !metadata.deletionTimestamp)
        .map(({ spec }) => nodes.find(({ metadata }) => metadata.name === spec.nodeName))
        .map((node) => node?.metadata.labels["eks.amazonaws.com/nodegroup"])
        .sort();
    },
  };
}
