import { describe, expect, test } from "vitest";
import { clusterOf, configured, eksctl, group, groupOf, linesOf, problemsOf, rafay, read, values } from "./reading.ts";

const envelope = (spec, name = "shop") => `kind: Cluster\nmetadata: { name: ${name} }\nspec: { ${spec} }\n`;
const one = (pattern) => [expect.stringMatching(pattern)];

describe("versions", () => {
  test("an unquoted 1.30 keeps its zero, in YAML and JSON", () => {
    const cluster = clusterOf(eksctl(`  version: 1.30\n${group("version: 1.30")}`));
    expect([cluster.version, cluster.nodeGroups[0].version]).toEqual(["1.30", "1.30"]);
    const json = `{"apiVersion":"eksctl.io/v1alpha5","kind":"ClusterConfig",
      "metadata":{"name":"shop","region":"us-west-2","version":1.30}}`;
    expect(clusterOf(json).version).toBe("1.30");
  });

  test("1.3 is not guessed to be 1.30", () => {
    expect(problemsOf(eksctl("  version: 1.3"))).toEqual(one(/^6 error: .*may have lost a zero/));
  });

  test("latest stays a word, in any capitals", () => {
    const body = rafay(`  version: Latest\n${group("version: LATEST")}\naddons: [{ name: coredns, version: Latest }]`);
    expect(clusterOf(`${envelope("blueprintversion: Latest")}---\n${body}`)).toMatchObject({
      version: "latest",
      blueprintVersion: "latest",
      nodeGroups: [{ version: "latest" }],
      addons: [{ version: "latest" }],
    });
  });

  test("nodes may not be newer than the cluster", () => {
    expect(problemsOf(eksctl(`  version: 1.32\n${group("version: 1.33")}`))).toEqual(
      one(/^9 error: .*cannot be newer/),
    );
  });
});

describe("keys", () => {
  test("one in other capitals is read, with a warning about its own tool", () => {
    const written = "ManagedNodeGroups: [{ name: web }]";
    expect(read(eksctl(written)).clusters[0].nodeGroups[0].name).toBe("web");
    expect(problemsOf(eksctl(written))).toEqual(one(/^6 warning: .*read as managedNodeGroups.*eksctl silently drops/));
    expect(problemsOf(rafay(written))).toEqual(one(/^6 warning: .*Rafay may drop/));
  });

  test("one in two spellings is an error", () => {
    expect(problemsOf(eksctl(group("minSize: 1\nminsize: 2")))).toContainEqual(
      expect.stringMatching(/^9 error: .*also given on line 8/),
    );
  });

  test("a repeated one is an error, unless both say the same", () => {
    expect(problemsOf(eksctl(group("minSize: 1\nminSize: 2")))).toEqual(
      one(/^9 error: minSize is also given on line 8/),
    );
    expect(problemsOf(eksctl(group("minSize: 1\nminSize: 1")))).toEqual(one(/^9 warning: minSize is also given/));
  });

  test("Rafay's own mix of lower and camel case draws no warning", () => {
    const spec = `cloudprovider: aws, blueprintversion: v1, cniprovider: aws-cni, cniparams: {}, proxyconfig: {},
      crossAccountRoleARN: "arn:aws:iam::111122223333:role/r", systemComponentsPlacement: { daemonSetOverride: {} }`;
    const cluster = clusterOf(`${envelope(spec)}---\n${rafay(group("instanceSelector: { vCpus: 2 }"))}`);
    expect(cluster).toMatchObject({ credentials: "aws", blueprintVersion: "v1" });
  });

  test("acronyms are known in their exact spelling", () => {
    expect(problemsOf(eksctl(group("volumeKmsKeyID: k\nssh: { sourceSecurityGroupIds: [sg-1] }")))).toEqual([]);
    expect(problemsOf(eksctl("iam: { withOidc: true }"))).toEqual(one(/^6 warning: withOidc is read as withOIDC/));
  });

  test.each([eksctl, rafay])("a misspelt one is an error that names the right one (%#)", (format) => {
    expect(problemsOf(format(group("desiredCapcity: 1")))).toEqual([
      '8 error: managedNodeGroups[web]: unknown key "desiredCapcity". Did you mean desiredCapacity?',
    ]);
  });

  test("one like no other is an error for eksctl, and a warning for Rafay", () => {
    expect(problemsOf(eksctl("quantumMode: true"))).toEqual(one(/^6 error: unknown key "quantumMode"/));
    expect(problemsOf(rafay("quantumMode: true"))).toEqual(one(/^6 warning: quantumMode is not a key/));
  });

  test("one that changes the cluster, at the wrong depth, is an error even for Rafay", () => {
    expect(problemsOf(rafay("vpc:\n  publicAccess: false"))).toEqual(one(/^7 error: vpc: unknown key "publicAccess"/));
  });

  test("Rafay's additions to the body are known", () => {
    const cluster = clusterOf(
      rafay(`deleteProtection: { enabled: true }
autoZonalShiftConfig: { enabled: true }
identityMappings: { accounts: ["1"] }
secretsEncryption: { encryptExistingSecrets: true }`),
    );
    expect(cluster.unmanaged.map(({ line }) => line)).toEqual([6, 7, 8]);
    expect(cluster.encryptExistingSecrets).toBe(true);
  });

  test("their order means nothing", () => {
    const sorted = `apiVersion: rafay.io/v1alpha5
managedNodeGroups:
- maxSize: 3
  name: web
  spot: true
metadata: { region: us-west-2, name: shop }
kind: ClusterConfig`;
    expect(values(clusterOf(sorted).nodeGroups)).toEqual([{ name: "web", kind: "managed", maxSize: 3, spot: true }]);
  });
});

describe("taints", () => {
  test("the map form takes value:Effect, :Effect and Effect", () => {
    expect(groupOf('taints: { a: "true:NoSchedule", b: ":NoExecute", c: PreferNoSchedule }').taints).toEqual([
      { key: "a", value: "true", effect: "NoSchedule" },
      { key: "b", value: "", effect: "NoExecute" },
      { key: "c", value: "", effect: "PreferNoSchedule" },
    ]);
  });

  test("one key may have two effects, in the file's or the API's spelling", () => {
    expect(groupOf("taints: [{ key: a, effect: NO_SCHEDULE }, { key: a, effect: NoExecute }]").taints).toEqual([
      { key: "a", value: "", effect: "NoSchedule" },
      { key: "a", value: "", effect: "NoExecute" },
    ]);
  });

  test.each([
    ["taints: [{ key: a }]", /effect is missing/],
    ["taints: { a: }", /a has no effect/],
    ["taints: [{ key: a, effect: NoExecute }, { key: a, effect: NoExecute }]", /a:NoExecute is listed twice/],
  ])("%j is an error", (written, error) => {
    expect(problemsOf(eksctl(group(written)))).toEqual(one(error));
  });
});

describe("scalars", () => {
  test("labels and tags keep the text that was typed", () => {
    const written = "{ a: true, b: 010, c: yes, d: 1.50, e: 1e3, example.com/f: , 7: 0x1F }";
    const expected = { a: "true", b: "010", c: "yes", d: "1.50", e: "1e3", "example.com/f": "", 7: "0x1F" };
    const { labels, tags } = groupOf(`labels: ${written}\ntags: ${written}`);
    expect([labels, tags]).toEqual([expected, expected]);
  });

  test("yes, no, on and off are booleans, as for eksctl, unless a free-form value is quoted", () => {
    expect(groupOf('spot: yes\nebsOptimized: Off\nbottlerocket: { settings: { a: on, b: "on" } }')).toMatchObject({
      spot: true,
      ebsOptimized: false,
      bottlerocket: { settings: { a: true, b: "on" } },
    });
  });

  test("a tag with no space after its colon draws a warning", () => {
    expect(problemsOf(eksctl(group("tags: {owner:me}")))).toEqual(one(/^8 warning: .*read as a key with no value/));
  });

  test("an address range has to be one", () => {
    expect(problemsOf(eksctl("vpc: { publicAccessCIDRs: [10.0.0.300/8, '2001:db8::/32'] }"))).toEqual(
      one(/^6 error: .*"10.0.0.300\/8" is not an address range/),
    );
  });

  test("an add-on's configuration may be written as a map", () => {
    const [addon] = clusterOf(eksctl("addons: [{ name: coredns, configurationValues: { replicaCount: 3 } }]")).addons;
    expect(addon.configurationValues).toBe('{"replicaCount":3}');
  });
});

describe("documents", () => {
  test("Rafay's are picked by kind, in any order, among empty ones", () => {
    const text = `# header\n---\n---\n${rafay()}---\n# nothing\n---\n${envelope("blueprint: base, clusterConfig: null")}---\n`;
    expect(clusterOf(text)).toMatchObject({ name: "shop", blueprint: "base", unmanaged: [] });
  });

  test("a second cluster is not dropped", () => {
    const { clusters } = read(`${eksctl()}---\n${eksctl().replace("shop", "blog")}`);
    expect(clusters.map(({ name }) => name)).toEqual(["shop", "blog"]);
  });

  test("an envelope and a body with different names are an error", () => {
    expect(problemsOf(`${envelope("type: eks", "blog")}---\n${rafay()}`)).toEqual([
      "8 error: metadata.name: this names the cluster shop, but line 2 names blog. Make them the same.",
    ]);
  });

  test("a cluster with no node groups is valid", () => {
    const cluster = clusterOf(eksctl("autoModeConfig: { enabled: true }\nfargateProfiles: [{ name: jobs }]"));
    expect(cluster.nodeGroups).toEqual([]);
    expect(cluster.unmanaged.map(({ path }) => path)).toEqual(["autoModeConfig", "fargateProfiles"]);
  });
});

test("aliases and merge keys are resolved, and a group's own key wins wherever it stands", () => {
  const [, api, jobs] = clusterOf(
    eksctl(`managedNodeGroups:
  - &web
    name: web
    maxSize: 3
    labels: &labels { tier: front }
  - name: api
    maxSize: 9
    <<: *web
  - { name: jobs, tags: *labels, <<: [{ minSize: 1 }, { minSize: 2 }] }`),
  ).nodeGroups;
  expect(values(api)).toEqual({ name: "api", kind: "managed", maxSize: 9, labels: { tier: "front" } });
  expect(linesOf(api)).toMatchObject({ maxSize: 12, labels: 10 });
  expect(values(jobs)).toEqual({ name: "jobs", kind: "managed", minSize: 1, tags: { tier: "front" } });
});

describe("placeholders", () => {
  test.each([
    "${NODE_NAME}",
    "$NODE_NAME",
    "$(whoami)",
    "<NODE-NAME>",
    "<111122223333>",
    "{{name}}",
    "${{vars.NAME}}",
    "%NODE_NAME%",
    "__NODE_NAME__",
  ])("%s is named", (placeholder) => {
    const problems = problemsOf(eksctl(group(`instanceName: ${placeholder}`)));
    expect(problems).toEqual(one(/^8 error: /));
    expect(problems[0]).toContain(` ${placeholder} is an unexpanded placeholder`);
  });

  test.each([
    ["in place of a number", group("minSize: ${X}")],
    ["in place of a map", group("labels: ${X}")],
    ["in a key", group('tags: { "cluster/${X}": owned }')],
    ["in an unmanaged field", "vpc:\n  id: ${X}"],
    ["where it breaks the syntax", "vpc: { id: ${X} }"],
    ["on a line of its own", "${X}"],
  ])("one %s is named", (_, written) => {
    expect(problemsOf(eksctl(written))).toEqual(one(/error: .*\$\{X\} is an unexpanded placeholder/));
  });

  test("scripts, policy variables and aws-auth's own templates are left alone", () => {
    const cluster = clusterOf(
      eksctl(`iamIdentityMappings: [{ username: "system:node:{{EC2PrivateDNSName}}" }]
${group("preBootstrapCommands: ['echo ${A} $B <c>']\niam: { attachPolicy: { Resource: '${aws:username}' } }")}`),
    );
    expect(cluster.nodeGroups[0].preBootstrapCommands).toEqual(["echo ${A} $B <c>"]);
  });

  test("a script that lacks its dash is not called a placeholder", () => {
    expect(problemsOf(eksctl(group("preBootstrapCommands: echo ${A}")))).toEqual(one(/Start each item with a dash/));
  });

  test.each([configured("role: ${X}"), eksctl(group("iam: { attachPolicy: { Resource: 'arn:${X}' } }"))])(
    "one in a document for another program draws a warning (%#)",
    (text) => {
      expect(problemsOf(text)).toEqual(one(/^8 warning: .*\$\{X\} is an unexpanded placeholder/));
    },
  );
});
