import fc from "fast-check";
import { expect, test } from "vitest";
import { configured, eksctl, group, problemsOf, rafay, read } from "./reading.ts";

test("every problem is reported at once, in the order of the file, with line and column", () => {
  const { problems } = read(`apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: \${NAME}
  region: oregon
  annotations: { daytwo.io/account: 123 }
managedNodeGroups:
  - name: web
    minsize: 1
    maxSise: 2
  - spot: perhaps
---
kind: [
`);
  expect(problems.map(({ file, line, column, severity }) => `${file}:${line}:${column} ${severity}`)).toEqual([
    "cluster.yaml:4:9 error",
    "cluster.yaml:5:11 error",
    "cluster.yaml:6:1 error",
    "cluster.yaml:9:5 warning",
    "cluster.yaml:10:5 error",
    "cluster.yaml:11:5 error",
    "cluster.yaml:11:11 error",
    "cluster.yaml:14:1 error",
  ]);
});

const JSON_FILE = '{\n  "apiVersion": "eksctl.io/v1alpha5",\n  "kind": "ClusterConfig"\n}\n';

test.each([
  ["a missing colon", eksctl(group("minSize 1\nmaxSize: 2")), /^8 .*A colon may be missing/],
  ["no space after a colon", eksctl(group("minSize:1\nmaxSize: 2")), /^8 .*space is missing after the colon/],
  ["the same in a map's only entry", eksctl(group("tags:\n  owner:me")), /^9 .*space is missing after the colon/],
  ["no space after a dash", eksctl(group("subnets:\n  -subnet-1")), /^9 .*space is missing after the dash/],
  ["an equals sign", eksctl(group("minSize = 1\nmaxSize: 2")), /^8 .*equals sign/],
  ["a zero-width space", eksctl(group("\u200BminSize: 1")), /^8 .*invisible character here \(U\+200B\)/],
  ["a non-breaking space", eksctl(group("minSize:\u00A01\nmaxSize: 2")), /^8 .*U\+00A0/],
  ["curly quotes", eksctl("  version: “1.33”"), /^6 .*curly quotes/],
  ["a tab", eksctl("vpc:\n\tid: a\n\tcidr: b"), /^7 .*indented with a tab/],
  ["a wrong indent after comments", eksctl("vpc:\n    id: [a]\n\n  # b\n  cidr: c"), /^10 .*indentation/],
  ["a Markdown fence", `\`\`\`json\n${JSON_FILE}\`\`\`\n`, /^1 .*Markdown code fence/],
  ["a merge conflict", eksctl("<<<<<<< HEAD\nvpc: {}\n=======\n>>>>>>> main"), /^6 .*merge conflict/],
  ["a JavaScript comment", `// prod\n${JSON_FILE}`, /^1 .*comment in JavaScript's style/],
  ["two JSON documents run together", JSON_FILE + JSON_FILE, /^5 .*Put a line of --- between/],
  ["a missing comma", JSON_FILE.replace(",", ""), /^[23] .*commas/],
  ["UTF-16 with no mark", [...eksctl()].join("\0"), /^1 .*may be UTF-16/],
  ["an alias with no anchor", eksctl("vpc: *net"), /^6 .*\*net has no anchor/],
  ["a CloudFormation tag", eksctl("vpc:\n  id: !Ref Vpc"), /^7 .*The tag !Ref means nothing/],
  ["an ordered map", eksctl(group("labels: !!omap [{ a: b }]")), /^8 .*expected a map/],
  ["a broken add-on configuration", configured('a: 1\nb: "'), /^8 .*see line 2 of this text/],
  ["an add-on configuration that is a list", configured("[]"), /^8 .*not one JSON or YAML map/],
])("%s is named with its line", (_, text, error) => {
  expect(problemsOf(text)[0]).toMatch(error);
  expect(read(text).problems[0].severity).toBe("error");
});

const credentials = (lines) => `kind: Credentials\nspec:\n  credentials:\n    ${lines}\n`;

test.each([
  credentials('secretKey: "a" hunter2'),
  credentials("secretKey: |hunter2"),
  credentials("secretKey: *hunter2"),
  credentials("secretKey: !hunter2"),
  credentials("secretKey: a$hunter2: b"),
  credentials('secretKey: "\\Uhunter2x"'),
  '{"kind": "Credentials"} "hunter2"',
  configured('{"password": "hunter2"'),
  configured("password: *hunter2"),
  configured("hunter2"),
  eksctl("addons: [{ name: a, configurationValues: { password: *hunter2 } }]"),
  eksctl(group("preBootstrapCommands: login a$hunter2")),
  eksctl(group("preBootstrapCommands:\n  - echo hunter2: done")),
  eksctl(group("overrideBootstrapCommand: |\n  date\nlogin --password hunter2: now")),
  rafay(group("overrideBootstrapCommand: |\n  date\nTOKEN=hunter2 echo: now")),
])("an error in %j does not quote the secret", (text) => {
  const problems = problemsOf(text).join("\n");
  expect(problems).toContain(" error: ");
  expect(problems).not.toContain("hunter2");
});

test("a message holds no terminal codes, and is short however long the text that it quotes", () => {
  const problems = problemsOf(eksctl(`nodeGroups: [{ name: "\\e[2J" }]\nvpc: *${"a".repeat(5000)}`));
  expect(problems).toHaveLength(2);
  expect(problems.join()).not.toContain("\u001B");
  expect(problems.join().length).toBeLessThan(1200);
});

test("a damaged file never makes the reader throw, or lose its cluster without an error", () => {
  const body = `${group("labels: &l { a: b }\ntags: { <<: *l }\ntaints: { a: NoSchedule }\npreBootstrapCommands:\n  - |\n    date")}
addons: [{ name: coredns, configurationValues: '{"a": [1]}' }]`;
  const samples = [eksctl(body), `kind: Cluster\nmetadata:\n  name: shop\nspec:\n  type: eks\n---\n${rafay(body)}`];
  const pieces = [..."\n\t :-#[]{},?|>&*!%\"'\0\u0002\u001F\uFEFF", "", "\n---\n", "\n...\n", "!!set ", "<<: ", "null"];
  const edit = fc.tuple(fc.nat(450), fc.nat(6), fc.constantFrom(...pieces));
  fc.assert(
    fc.property(fc.constantFrom(...samples), fc.array(edit, { minLength: 1, maxLength: 3 }), (sample, edits) => {
      const text = edits.reduce((text, [at, cut, piece]) => text.slice(0, at) + piece + text.slice(at + cut), sample);
      const { clusters, problems } = read(text);
      expect(clusters.length === 1 || problems.some(({ severity }) => severity === "error")).toBe(true);
      expect(problems.filter(({ line, column }) => !(line >= 1 && column >= 1))).toEqual([]);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
