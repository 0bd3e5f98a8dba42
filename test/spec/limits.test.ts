import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { readInput } from "../../src/spec/input.ts";
import { clusterOf, configured, eksctl, group, problemsOf, rafay, read } from "./reading.ts";

const FIVE_MB = 5 * 1024 * 1024;
const one = (pattern) => [expect.stringMatching(pattern)];
const times = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");

describe("opening a file", () => {
  const folder = mkdtempSync(join(tmpdir(), "daytwo-spec-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  function open(bytes) {
    writeFileSync(join(folder, "cluster.yaml"), bytes);
    return readInput(join(folder, "cluster.yaml"));
  }

  test("5 MB is read, and a byte more is refused", async () => {
    const text = eksctl().padEnd(FIVE_MB, `${"#".repeat(99)}\n`);
    expect(clusterOf((await open(text)).text).name).toBe("shop");
    await expect(open(`${text}#`)).rejects.toThrow("larger than the limit of 5 MB");
    expect(problemsOf(`${text}#`)).toEqual(one(/larger than the limit of 5 MB/));
  });

  test("UTF-16, a folder and a missing file each say what to do", async () => {
    await expect(open(Buffer.from(`\uFEFF${eksctl()}`, "utf16le"))).rejects.toThrow("Save it as UTF-8");
    await expect(readInput(folder)).rejects.toThrow("This is a folder");
    await expect(readInput(join(folder, "none"))).rejects.toThrow("There is no such file");
  });
});

// `status` is read by nobody, and is itself one level down.
test.each([
  ["flow", (levels) => `status: ${"[".repeat(levels - 1)}a${"]".repeat(levels - 1)}`],
  ["block", (levels) => `status:\n${"- ".repeat(levels - 1)}a`],
  ["aliased", (levels) => `status:\n- &a [[a]]\n- ${"[".repeat(levels - 4)}*a${"]".repeat(levels - 4)}`],
])("64 levels of %s nesting are read, and more are refused", (_, nested) => {
  expect(problemsOf(eksctl(nested(64)))).toEqual([]);
  expect(problemsOf(eksctl(nested(65)))).toEqual(one(/limit of 64 levels/));
  expect(problemsOf(eksctl(nested(100_000)))).toEqual(one(/limit of 64 levels/));
});

test("aliases may expand to 5 MB, and no further", () => {
  const copies = (count) => eksctl(`status: [&a ${"x".repeat(1024 * 1024 - 16)}${", *a".repeat(count)}]`);
  expect(problemsOf(copies(5))).toEqual([]);
  expect(problemsOf(copies(6))).toEqual(one(/^6 error: Aliases expand past the limit of 5 MB/));
});

test.each([
  ["lists", (alias) => `[${alias}, ${alias}]`],
  ["merge keys", (alias) => `{ <<: [${alias}, ${alias}] }`],
])("a bomb of %s is refused, in a file and in an add-on's configuration", (_, double) => {
  const bomb = `status:\n  a0: &a0 {}\n${times(30, (n) => `  a${n + 1}: &a${n + 1} ${double(`*a${n}`)}`)}`;
  expect(problemsOf(eksctl(bomb))).toEqual(one(/Aliases expand past/));
  expect(problemsOf(configured(bomb))).toEqual(one(/^8 error: .*configurationValues: .*Aliases expand past/));
});

test("an alias inside its own anchor is an error", () => {
  expect(problemsOf(eksctl("status: &a [*a]"))).toEqual(one(/\*a has no anchor before it/));
});

test("10,000 documents are read, and more are refused", () => {
  expect(problemsOf(eksctl("---\n".repeat(9_999)))).toEqual([]);
  expect(problemsOf(eksctl("---\n".repeat(10_000)))).toEqual(one(/limit of 10,000 documents/));
});

test("2,500,000 tokens are read, and more are refused", () => {
  // Each line of a script counts as one, and is the cheapest to read.
  const script = (lines) => eksctl(`status: |\n a${"\n".repeat(lines)} a`);
  expect(problemsOf(script(2_499_900))).toEqual([]);
  expect(problemsOf(script(2_500_000))).toEqual(one(/limit of 2,500,000 YAML tokens/));
});

test("blank lines and comments are not counted as tokens", () => {
  expect(problemsOf(eksctl(`status: [${"a,".repeat(50_001)}]\n${" #\n".repeat(850_000)}`))).toEqual([]);
});

test("thousands of node groups are read", () => {
  const groups = times(5000, (n) => `  - name: g${n}\n    maxSize: ${n}`);
  const last = clusterOf(eksctl(`managedNodeGroups:\n${groups}`)).nodeGroups.at(-1);
  expect(last).toMatchObject({ name: "g4999", maxSize: 4999, source: { place: { line: 10_005 } } });
});

test("a value may have 2,048 characters, and a script more", () => {
  expect(problemsOf(eksctl(group(`instanceName: ${"a".repeat(2048)}`)))).toEqual([]);
  expect(problemsOf(eksctl(group(`instanceName: ${"a".repeat(2049)}`)))).toEqual(one(/limit of 2,048 characters/));
  expect(problemsOf(eksctl(group(`overrideBootstrapCommand: ${"a".repeat(20_000)}`)))).toEqual([]);
});

test("an add-on's configuration is limited in size, depth and aliases", () => {
  expect(problemsOf(configured("a: ".padEnd(100_000, "b")))).toEqual([]);
  expect(problemsOf(configured("a: ".padEnd(100_001, "b")))).toEqual(one(/limit of 100,000 characters/));
  expect(problemsOf(configured(`a: ${"[".repeat(50_000)}`))).toEqual(one(/limit of 64 levels/));
  expect(problemsOf(configured(`a: [&a b${", *a".repeat(50)}]`))).toEqual([]);
  expect(problemsOf(configured(`a: [&a b${", *a".repeat(500)}]`))).toEqual(one(/too many aliases/));
});

test("500 errors are shown, and reading stops at the next", () => {
  const unknown = (count) => problemsOf(eksctl(times(count, (n) => `strange${n}: 1`)));
  expect(unknown(500).at(-1)).toMatch(/^505 error: unknown key "strange499"/);
  expect(unknown(5000).slice(500)).toEqual(["506 error: There are more than 500 errors. Fix those shown first."]);
});

test("any number of warnings neither fails a file nor hides an error", () => {
  const warned = times(600, (n) => `strange${n}: 1`);
  expect(read(rafay(warned)).clusters).toHaveLength(1);
  expect(problemsOf(rafay(`${warned}\niam: { withOIDC: perhaps }`)).slice(500)).toEqual([
    "506 warning: There are more than 500 warnings. Fix those shown first.",
    expect.stringMatching(/^606 error: iam.withOIDC/),
  ]);
});

test.each(["]".repeat(50_000), `status: "${"\\q".repeat(50_000)}"`])(
  "a run of syntax errors is one error (%#)",
  (run) => {
    expect(problemsOf(eksctl(run))).toEqual(one(/^6 error: This is not valid YAML/));
  },
);
