import { appendFileSync, chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { load } from "../../src/engine/files.ts";
import { readRequest } from "../../src/engine/request.ts";
import { blueprint, clusterWith, configMap } from "../support/blueprints.ts";
import { BIN, shellWith, start } from "../support/cli.ts";
import { cluster, scratch, withWeb, yamlOf } from "../support/files.ts";
import { serverWith } from "../support/server.ts";

const MODULE = fileURLToPath(new URL("../../terraform", import.meta.url));
const HOSTILE = `-a "b" 'c' $(touch pwned) \`touch pwned\`; [x]*{y}`;

/** A root module in a folder, run by the real OpenTofu. A `${…}` in its settings is an expression. */
async function rootIn({ path, write, env = {} }, first, rest = {}) {
  symlinkSync(MODULE, join(path, "module"));
  const own = { ...env, TF_CLI_CONFIG_FILE: devNull, CHECKPOINT_DISABLE: "1" };
  const tofu = async (command, ...args) => {
    const { code, stdout, stderr } = await start("tofu", [command, "-no-color", ...args], { cwd: path, env: own });
    // Errors come wrapped.
    return { code, stdout, said: `${stdout}${stderr}`.replace(/\s+/g, " ") };
  };
  const set = (settings) => {
    const prod = { source: "./module", program: [process.execPath, BIN], ...first, ...settings };
    write("main.tf.json", JSON.stringify({ module: { prod }, ...rest }));
  };
  set({});
  expect(await tofu("init")).toMatchObject({ code: 0 });
  return {
    tofu,
    set,
    apply: () => tofu("apply", "-auto-approve", "-input=false"),
    state: () => readFileSync(join(path, "terraform.tfstate"), "utf8"),
  };
}

const ended = (code, words) => ({ code, said: expect.stringContaining(words) });
const NO_OP = ended(0, "0 added, 0 changed, 0 destroyed");
const statuses = async (shell) => (await shell.daytwo("taskset", "list", "-o", "json")).json().map((it) => it.status);

test("a change lands once, a failed or refused one fails the apply, and destroy leaves the cluster alone", async () => {
  const shell = await shellWith(withWeb());
  shell.write(HOSTILE, withWeb({ maxSize: 6 }));
  const root = await rootIn(shell, { file: HOSTILE });
  const mend = shell.inject({ action: "UpdateNodegroupConfig", kind: "fail-update" });

  expect(await root.apply()).toMatchObject(ended(1, "maxSize: 4 → 6"));
  mend();
  expect(await root.apply()).toMatchObject(ended(0, "1 added"));
  expect(await root.apply()).toMatchObject(NO_OP);

  expect(await statuses(shell)).toEqual(["succeeded", "failed"]);
  expect((await shell.daytwo("import", "prod")).stdout).toContain("maxSize: 6");

  shell.write(HOSTILE, withWeb({ maxSize: 7 }, { version: "1.32" }));
  expect(await root.apply()).toMatchObject(ended(1, "something that daytwo refuses"));
  expect(await root.tofu("destroy", "-auto-approve")).toMatchObject(ended(0, "1 destroyed"));
  expect(shell.changes()).toEqual(["UpdateNodegroupConfig", "UpdateNodegroupConfig"]);
});

test("a stuck taskset is reaped and fails the apply, whose sensitive content hides none of the reason", async () => {
  const shell = await shellWith(withWeb());
  shell.write("prod.yaml", withWeb({ maxSize: 6 }));
  const root = await rootIn(shell, { content: '${sensitive(file("prod.yaml"))}', expiry: "1s" });
  shell.inject({ action: "UpdateNodegroupConfig", kind: "stall-update" });

  const { code, stdout } = await root.apply();

  // As it happens, and not only in the error's last few lines.
  expect([code, stdout]).toEqual([1, expect.stringMatching(/\(local-exec\): .*reaped/)]);
  expect(await statuses(shell)).toEqual(["reaped"]);
});

test("through a server, a change lands, and one that is stuck is reaped and fails the apply", async () => {
  const server = await serverWith(withWeb());
  const { token } = await server.as("operator");
  const file = server.write("prod.yaml", withWeb({ maxSize: 6 }));
  // It has no way to AWS of its own.
  const runner = { ...server, env: { DAYTWO_HOME: join(server.path, "runner"), TF_VAR_token: token } };
  const variable = { token: { sensitive: true } };
  const root = await rootIn(runner, { file, server: server.url, token: "${var.token}" }, { variable });

  const landed = await root.apply();
  expect(landed).toMatchObject(ended(0, "1 added"));
  expect((await server.daytwo("import", "prod")).stdout).toContain("maxSize: 6");

  server.inject({ action: "UpdateNodegroupConfig", kind: "stall-update" });
  server.write("prod.yaml", withWeb({ maxSize: 7 }));
  root.set({ expiry: "1s" });
  const stuck = await root.apply();

  expect(stuck).toMatchObject(ended(1, "reaped"));
  expect((await server.admin.get("tasksets")).body.items).toMatchObject([
    { status: "reaped" },
    { status: "succeeded" },
  ]);
  expect(landed.said + stuck.said + root.state()).not.toContain(token);
});

test("a pause fails each apply until somebody has decided", async () => {
  const shell = await shellWith(cluster({ version: "1.32" }));
  shell.addInsight({ cluster: "prod", name: "Removed APIs", status: "ERROR", kubernetesVersion: "1.34" });
  const root = await rootIn(shell, { content: yamlOf(cluster({ version: "1.34" })) });

  expect(await root.apply()).toMatchObject(ended(1, "Removed APIs"));
  expect(await root.apply()).toMatchObject(ended(1, "It is paused."));
  await shell.daytwo("taskset", "resume", "--accept", "all");

  expect(await root.apply()).toMatchObject(ended(0, "1 added"));
  expect(await statuses(shell)).toEqual(["succeeded"]);
});

test("every setting reaches daytwo as it was written, and no secret reaches the state, the output or the log", async () => {
  const shell = await shellWith(withWeb());
  const log = join(shell.path, "tofu.log");
  // It records what it was given, and hands all but the server on to daytwo.
  const spy = `#!/bin/sh
    printf '%s\\n' "$DAYTWO_SERVER" "$DAYTWO_TOKEN" "$OTHER" "$@" >given
    unset DAYTWO_SERVER DAYTWO_TOKEN
    tee content | '${process.execPath}' '${BIN}' "$@"`;
  chmodSync(shell.write("spy", spy), 0o755);
  shell.write("-", blueprint("v1"));
  const content = `${yamlOf(withWeb())}# hush-content ${HOSTILE} $HOME \\\n# \\$ é\n`;
  const settings = {
    program: ["./spy"],
    content: "${terraform_data.late.output}",
    more_files: ["-"],
    accept: [HOSTILE, "--prune"],
    ...{ prune: true, allow_replace: true, upgrade_node_groups: true, upgrade_latest: true, force_eviction: true },
    ...{ parallel: 2, drain_timeout: "1m", expiry: "2h", region: "us-west-2", source_address: "192.0.2.1" },
    account: '${sensitive("999999999999")}',
    server: "http://127.0.0.1:1",
    token: '${file("token")}',
    environment: { OTHER: '${file("other")}' },
  };
  shell.write("token", "hush-token");
  shell.write("other", "hush-other");
  const late = { resource: { terraform_data: { late: { input: content } } } };
  const root = await rootIn({ ...shell, env: { ...shell.env, TF_LOG: "trace", TF_LOG_PATH: log } }, settings, late);

  const applied = await root.apply();

  // So daytwo has taken every flag, and got as far as AWS.
  expect(applied).toMatchObject(ended(1, "111122223333"));
  const read = (name) => readFileSync(join(shell.path, name), "utf8");
  expect(read("content")).toBe(content);
  expect(read("given").trimEnd().split("\n")).toEqual([
    ...["http://127.0.0.1:1", "hush-token", "hush-other", "apply", "--yes", "--account=999999999999"],
    ...["--allow-replace", "--drain-timeout=1m", "--expiry=2h", "--force-eviction", "--parallel=2", "--prune"],
    ...["--region=us-west-2", "--source-address=192.0.2.1", "--upgrade-latest", "--upgrade-node-groups"],
    ...[`--accept=${HOSTILE}`, "--accept=--prune", "--file=./-", "--file=-"],
  ]);
  expect(existsSync(join(shell.path, "pwned"))).toBe(false);
  for (const text of [applied.said, root.state(), read("tofu.log")]) expect(text).not.toMatch(/hush-(token|other)/);
  expect(JSON.stringify(JSON.parse(root.state()).resources.find(({ module }) => module))).not.toContain("hush");
});

test("an edit to any file that daytwo reads, or to an option, is planned, and nothing else is", async () => {
  const folder = scratch();
  mkdirSync(join(folder.path, HOSTILE, "chart/templates"), { recursive: true });
  mkdirSync(join(folder.path, HOSTILE, "objects/.git"), { recursive: true });
  const write = (name, content) => folder.write(`${HOSTILE}/${name}`, content);
  const addon = (name, type, artifact) => ({
    kind: "Addon",
    metadata: { name },
    spec: { version: "v1", namespace: "shop", artifact: { type, artifact } },
  });
  const older = (addon, template) => ({
    kind: "AddonVersion",
    metadata: { name: "v1" },
    spec: { addon, namespace: "shop", template },
  });
  write("chart/Chart.yaml", { apiVersion: "v2", name: "chart", version: "1.0.0" });
  write("chart/templates/.a.yaml", "");
  writeFileSync(join(folder.path, "packed.tgz"), Buffer.from([0x1f, 0x8b, 0xff]));
  for (const name of ["objects/a", "c"]) write(`${name}.yaml`, configMap(name.at(-1)));
  for (const name of ["values.yaml", "old-values.yaml"]) write(name, { level: 1 });
  const documents = blueprint(
    "v1",
    addon("plain", "Yaml", { paths: [{ name: "file://objects/" }, folder.write("b.yaml", configMap("b"))] }),
    addon("chart", "Helm", { chartPath: { name: "FILE://chart" }, ValuesPaths: [{ Name: "values.yaml" }] }),
  );
  const olders = [
    older("c", { type: "Yaml", yamlFile: "c.yaml" }),
    older("d", { type: "Helm", chartFile: "../packed.tgz", valuesFile: "old-values.yaml" }),
  ];
  const text = `# An Addon or two.\n---\n${documents.map(yamlOf).join("--- # next\n")}---\n`.replaceAll("\n", "\r\n");
  const file = folder.write("prod.yaml", clusterWith("base v1"));
  const more = [write("blueprint.yaml", text), write("older.json", JSON.stringify(olders))];
  const root = await rootIn(folder, { file, more_files: more, program: ["true"] });
  const { named } = readRequest(await load([file, ...more]), {}).request;
  const read = [file, ...more, ...named.filter(([, held]) => !Array.isArray(held)).map(([path]) => path)];
  const plan = async () => (await root.tofu("plan", "-detailed-exitcode")).code;
  expect([read.length, (await root.apply()).code]).toEqual([11, 0]);

  for (const name of ["unnamed.yaml", "objects/.git/HEAD"]) write(name, "new");
  root.set({ token: "another", environment: { AWS_SESSION_TOKEN: "another" } });
  expect(await plan()).toBe(0);

  for (const path of read) {
    const before = readFileSync(path);
    appendFileSync(path, "\n");
    expect([path, await plan()]).toEqual([path, 2]);
    writeFileSync(path, before);
  }
  for (const settings of [{ prune: true }, { accept: ["all"] }, { triggers: { day: "2" } }]) {
    root.set(settings);
    expect([settings, await plan()]).toEqual([settings, 2]);
  }

  // daytwo reads past a tag that Terraform does not know.
  root.set({ content: "kind: !unknown Addon\n", triggers: {} });
  await root.apply();
  expect(await plan()).toBe(2);
});

test("no file, a missing one, too much content and an edit after the plan are refused before daytwo runs", async () => {
  const folder = scratch();
  const root = await rootIn(folder, { program: ["touch", "ran", "--"] });

  for (const [settings, words] of [
    [{}, "Give the cluster file's path"],
    [{ file: "prod.yaml" }, "Cannot read prod.yaml"],
    [{ content: "é".repeat(60_001) }, "may have 120,000 bytes"],
  ]) {
    root.set(settings);
    expect(await root.apply()).toMatchObject(ended(1, words));
  }

  root.set({ file: folder.write("prod.yaml", withWeb()) });
  expect(await root.tofu("plan", "-out=saved")).toMatchObject({ code: 0 });
  folder.write("prod.yaml", withWeb({ maxSize: 6 }));
  expect(await root.tofu("apply", "saved")).toMatchObject(ended(1, "inconsistent"));
  expect(existsSync(join(folder.path, "ran"))).toBe(false);
});
