import { describe, expect, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { clusterOf, eksctl, linesOf, problemsOf, rafay, values } from "./reading.ts";

const EKSCTL = `apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: shop
  region: eu-west-1
  version: "1.33"
  tags:
    owner: Data Team
  annotations:
    daytwo.io/account: "012345678901"
availabilityZones: [eu-west-1a, eu-west-1b]
vpc:
  cidr: 10.0.0.0/16
  subnets:
    public:
      edge: { id: subnet-0a, az: eu-west-1a }
    private:
      eu-west-1b: { cidr: 10.0.1.0/24 }
  clusterEndpoints:
    publicAccess: false
    privateAccess: true
  publicAccessCIDRs: [203.0.113.0/24]
iam:
  withOIDC: true
secretsEncryption:
  keyARN: arn:aws:kms:eu-west-1:012345678901:key/k1
addonsConfig:
  disableDefaultAddons: true
  disableEBSCSIDriver: false
addons:
  - name: vpc-cni
    version: 1.19.2
    configurationValues: '{"env": {"A": "1"}}'
    serviceAccountRoleARN: arn:aws:iam::012345678901:role/cni
    resolveConflicts: preserve
    tags: { team: net }
    useDefaultPodIdentityAssociations: true
`;

const V3 = `apiVersion: infra.k8smgmt.io/v3
kind: Cluster
metadata:
  name: shop
  project: retail
  labels:
    env: prod
spec:
  type: aws-eks
  blueprintConfig:
    name: base
    version: 1.10
  cloudCredentials: prod-role
  systemComponentsPlacement:
    nodeSelector: { role: system }
  config:
    metadata:
      region: eu-west-1
      version: "1.33"
    managedNodeGroups:
      - name: web
        version: "1.32"
`;

const V1 = `kind: Cluster
metadata:
  name: shop
  labels:
    env: prod
  annotations:
    daytwo.io/account: "111122223333"
spec:
  type: eks
  blueprint: base
  blueprintversion: v2
  cloudprovider: prod-role
---
apiVersion: rafay.io/v1alpha5
kind: ClusterConfig
metadata:
  name: shop
  region: eu-west-1
nodeGroups:
  - name: batch
`;

const file = "cluster.yaml";

describe("an eksctl file", () => {
  test("gives every field of the cluster and its add-ons", () => {
    expect(values(clusterOf(EKSCTL))).toEqual({
      format: "eksctl",
      name: "shop",
      region: "eu-west-1",
      account: "012345678901",
      version: "1.33",
      tags: { owner: "Data Team" },
      availabilityZones: ["eu-west-1a", "eu-west-1b"],
      subnets: [
        { name: "edge", public: true, id: "subnet-0a", az: "eu-west-1a" },
        { name: "eu-west-1b", public: false, cidr: "10.0.1.0/24" },
      ],
      publicAccess: false,
      privateAccess: true,
      publicAccessCIDRs: ["203.0.113.0/24"],
      withOIDC: true,
      kmsKeyArn: "arn:aws:kms:eu-west-1:012345678901:key/k1",
      disableDefaultAddons: true,
      disableEBSCSIDriver: false,
      nodeGroups: [],
      addons: [
        {
          name: "vpc-cni",
          version: "v1.19.2",
          configurationValues: '{"env": {"A": "1"}}',
          serviceAccountRoleARN: "arn:aws:iam::012345678901:role/cni",
          resolveConflicts: "preserve",
          tags: { team: "net" },
        },
      ],
    });
  });

  test("remembers where each field is, and those that daytwo does not manage", () => {
    const cluster = clusterOf(EKSCTL);
    expect(linesOf(cluster)).toMatchObject({
      "metadata.name": 4,
      "metadata.region": 5,
      "metadata.version": 6,
      "metadata.tags.owner": 8,
      "metadata.annotations.daytwo.io/account": 10,
      availabilityZones: 11,
      "vpc.subnets.public.edge": 16,
      "vpc.clusterEndpoints.publicAccess": 20,
      "vpc.clusterEndpoints.privateAccess": 21,
      "vpc.publicAccessCIDRs": 22,
      "iam.withOIDC": 24,
      "secretsEncryption.keyARN": 26,
      "addonsConfig.disableDefaultAddons": 28,
      "addonsConfig.disableEBSCSIDriver": 29,
    });
    expect(cluster.unmanaged).toEqual([{ file, line: 13, path: "vpc.cidr" }]);

    const [addon] = cluster.addons;
    expect(addon.source.place).toEqual({ file, line: 31, path: "addons[vpc-cni]" });
    expect(linesOf(addon)).toEqual({
      name: 31,
      version: 32,
      configurationValues: 33,
      serviceAccountRoleARN: 34,
      resolveConflicts: 35,
      tags: 36,
      "tags.team": 36,
    });
    expect(addon.unmanaged).toEqual([{ file, line: 37, path: "addons[vpc-cni].useDefaultPodIdentityAssociations" }]);
  });

  test("gets no defaults", () => {
    const bare = { format: "eksctl", name: "shop", region: "us-west-2", nodeGroups: [], addons: [] };
    expect(values(clusterOf(eksctl()))).toEqual(bare);
  });
});

test("a Rafay v3 file gives the envelope and the body, with their lines", () => {
  const cluster = clusterOf(V3);
  expect(values(cluster)).toEqual({
    format: "rafay-v3",
    name: "shop",
    region: "eu-west-1",
    version: "1.33",
    labels: { env: "prod" },
    blueprint: "base",
    blueprintVersion: "1.10",
    credentials: "prod-role",
    placement: expect.objectContaining({ nodeSelector: { role: "system" } }),
    nodeGroups: [{ name: "web", kind: "managed", version: "1.32" }],
    addons: [],
  });
  const lines = { name: 4, labels: 6, blueprint: 11, blueprintVersion: 12, credentials: 13, "metadata.version": 19 };
  expect(linesOf(cluster)).toMatchObject(lines);
  expect(cluster.nodeGroups[0].source.place).toEqual({ file, line: 21, path: "spec.config.managedNodeGroups[web]" });
  expect(linesOf(cluster).placement).toBe(14);
});

test("a Rafay v1 file joins its two documents, with their lines", () => {
  const cluster = clusterOf(V1);
  expect(values(cluster)).toEqual({
    format: "rafay-v1",
    name: "shop",
    region: "eu-west-1",
    account: "111122223333",
    labels: { env: "prod" },
    blueprint: "base",
    blueprintVersion: "v2",
    credentials: "prod-role",
    nodeGroups: [{ name: "batch", kind: "self-managed" }],
    addons: [],
  });
  const lines = { name: 3, labels: 4, blueprint: 10, blueprintVersion: 11, credentials: 12, "metadata.region": 18 };
  expect(linesOf(cluster)).toMatchObject(lines);
  expect(cluster.nodeGroups[0].source.place).toEqual({ file, line: 20, path: "nodeGroups[batch]" });
});

test("Rafay's lone body is a cluster with no blueprint", () => {
  const bare = { format: "rafay-v1", name: "shop", region: "us-west-2", nodeGroups: [], addons: [] };
  expect(values(clusterOf(rafay()))).toEqual(bare);
});

describe.each([
  ["eksctl", EKSCTL],
  ["Rafay v3", V3.replace("1.10", "v1")],
  ["Rafay v1", V1],
  ["a lone body", rafay()],
])("%s reads the same", (_, text) => {
  const documents = parseAllDocuments(text).map((document) => document.toJS());
  test.each([
    ["as JSON", documents.map((document) => JSON.stringify(document)).join("\n---\n")],
    ["as a JSON list indented with tabs", JSON.stringify(documents, null, "\t")],
    ["after a byte-order mark", `\uFEFF${text}`],
    ["with CRLF", text.replaceAll("\n", "\r\n")],
    ["with CR", text.replaceAll("\n", "\r")],
    ["with blank lines and comments", text.replaceAll("\n", "  # why\n\n \t\n# note\n         # more\n")],
    ["with no final newline", text.trimEnd()],
    ["under a YAML 1.1 directive", `%YAML 1.1\n---\n${text}`],
  ])("%s", (_, spelling) => {
    expect(values(clusterOf(spelling))).toEqual(values(clusterOf(text)));
  });
});

test("lines are counted through comments, CRLF and JSON", () => {
  expect(linesOf(clusterOf(`# a\r\n\r\n${eksctl('\r\n  # b\r\n  version: "1.33"')}`))["metadata.version"]).toBe(10);
  expect(linesOf(clusterOf(JSON.stringify(parse(EKSCTL), null, 2)))["metadata.version"]).toBe(7);
});

test.each([
  ["", /^1 error: The file is empty/],
  ["kind: Service", /^1 error: The file describes no cluster/],
  ["just words here", /^1 error: A cluster file is a map/],
  [eksctl().replace("v1alpha5", "v1alpha4"), /^1 error: apiVersion "eksctl.io\/v1alpha4" is not known/],
  [eksctl().replace("ClusterConfig", "Nodes"), /^2 error: kind "Nodes" is not known/],
  [V1.replace("Cluster\n", "Ｃｌｕｓｔｅｒ\n"), /^1 error: kind .* Did you mean Cluster\?/],
  [V1.split("---")[0], /^1 error: This Cluster document has no body/],
  [V3.replace("aws-eks", "mks"), /^9 error: spec.type is "mks"/],
])("a document that is no EKS cluster is refused (%#)", (text, error) => {
  expect(problemsOf(text).filter((problem) => problem.includes(" error: "))).toEqual([expect.stringMatching(error)]);
});
