import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";

/** An eksctl file, as data. `version` goes into its metadata. */
export const cluster = ({ version = "1.33", metadata = {}, ...body } = {}) => ({
  apiVersion: "eksctl.io/v1alpha5",
  kind: "ClusterConfig",
  metadata: { name: "prod", region: "us-west-2", version, ...metadata },
  ...body,
});

export const group = (name, fields = {}) => ({ name, desiredCapacity: 2, minSize: 1, maxSize: 4, ...fields });

/** A cluster with one managed group, `web`. */
export const withWeb = (fields = {}, rest = {}) => cluster({ managedNodeGroups: [group("web", fields)], ...rest });

/** The same cluster in Rafay's v3 format. */
export const rafay = ({ apiVersion: _, kind: __, ...config }, { labels = undefined, ...spec } = {}) => ({
  apiVersion: "infra.k8smgmt.io/v3",
  kind: "Cluster",
  metadata: { name: config.metadata.name, labels },
  spec: { type: "aws-eks", ...spec, config },
});

export const yamlOf = (document) => stringify(document, { aliasDuplicateObjects: false });

/** For databases, which there wait for no disk. */
export const IN_MEMORY = existsSync("/dev/shm") ? "/dev/shm" : tmpdir();

/** A folder that goes when the test ends. */
export function scratch(parent = tmpdir()) {
  const path = mkdtempSync(join(parent, "daytwo-test-"));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  const write = (name, content) => {
    writeFileSync(join(path, name), typeof content === "string" ? content : yamlOf(content));
    return join(path, name);
  };
  return { path, write };
}
