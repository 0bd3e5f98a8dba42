import { once } from "node:events";
import { chmodSync, existsSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { blueprint, configMap } from "../support/blueprints.ts";
import { rafay, scratch, withWeb, yamlOf } from "../support/files.ts";
import { configureGit, heldPlans, Link, repositoryWith, statesOf, tasksetsOf, watching } from "../support/git.ts";
import { serverWith } from "../support/server.ts";
import { desiredOf } from "../support/world.ts";

const named = (name, maxSize = 4) => withWeb({ maxSize }, { metadata: { name } });
const serverOf = (...names) => serverWith(named(names[0]), {}, { clusters: names.map((it) => desiredOf(named(it))) });
const onBase = (name) => rafay(named(name), { blueprintConfig: { name: "base", version: "v1" } });
const addon = (name, path) => ({
  apiVersion: "infra.k8smgmt.io/v3",
  kind: "Addon",
  metadata: { name },
  spec: {
    version: "v1",
    namespace: "shop",
    artifact: { type: "Yaml", artifact: { paths: [{ name: `file://${path}` }] } },
  },
});

test("deleted, broken and duplicate files change nothing, say why, and hold up no other", async () => {
  const { admin, as } = await serverOf("a", "b", "c", "d", "e");
  const repository = repositoryWith(Object.fromEntries([..."abcde"].map((name) => [`${name}.yaml`, named(name)])));
  const sync = await watching(admin, repository, { mode: "apply" });
  await sync.until({ states: { synced: 5 } });

  repository.commit({
    "a.yaml": null,
    "b.yaml": yamlOf(named("b", 6)).replace("minSize", "minSise"),
    "c.yaml": named("c", 6),
    "copies/c.yml": named("c", 7),
    // Large enough for the second process to read it.
    "d.yaml": yamlOf(named("d", 6)) + "# padding\n".repeat(5000),
    "e.yaml": "",
    "gone.yaml": named("gone"),
    "latin.yaml": Buffer.from([0xe9]),
    "huge.yaml": "#".repeat(6 * 2 ** 20),
    "database.yaml": { apiVersion: "postgresql.cnpg.io/v1", kind: "Cluster", metadata: { name: "d" } },
    "chart/Chart.yaml": "name: chart",
    "chart/templates/map.yaml": "{{- if }}",
  });
  await sync.run();
  await sync.file("d.yaml", "synced");

  const { files } = await sync.show();
  expect(Object.values(files).map(({ path, state, message }) => `${path} ${state}: ${message}`)).toEqual(
    [
      /^a.yaml deleted: .*left as it is/,
      /^b.yaml broken: b.yaml:\d+: .*minSize/,
      /^c.yaml duplicate: .*copies\/c.yml/,
      /^copies\/c.yml duplicate: .*by c.yaml/,
      /^d.yaml synced/,
      /^e.yaml broken: .*empty/,
      /^gone.yaml error: There is no cluster gone/,
      /^huge.yaml broken: .*5 MB/,
      /^latin.yaml broken: .*UTF-8/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(await tasksetsOf(admin)).toMatchObject([{ cluster: "d" }]);
  const limited = await as("viewer", { clusters: ["*/b"] });
  expect((await limited.get("syncs/fleet")).body.files).toMatchObject([{ path: "b.yaml" }]);
  expect((await limited.get("syncs")).body.items[0].states).toEqual({ broken: 1 });

  const second = await watching(admin, repositoryWith({ "d.yaml": named("d", 9), "a.yaml": named("a", 9) }), {
    name: "second",
    mode: "apply",
    clusters: ["*/d"],
  });
  await second.file("d.yaml", "duplicate", { message: expect.stringContaining("of the sync fleet") });
  await second.file("a.yaml", "error", { message: expect.stringContaining("may reach only */d") });
  await sync.file("d.yaml", "duplicate");
  repository.commit({ "copies/c.yml": null });
  await sync.run();
  await sync.file("c.yaml", "synced");
  expect(await tasksetsOf(admin)).toMatchObject([{ cluster: "d" }, { cluster: "c" }]);
});

test("a change to a definition or a manifest is a change to the clusters that use it, and to no other", async () => {
  const { admin } = await serverOf("prod", "dev");
  const [base, settings] = blueprint("v1", addon("settings", "../../manifests"));
  const repository = repositoryWith({
    "clusters/prod.yaml": onBase("prod"),
    "clusters/dev.yaml": named("dev"),
    "clusters/shared/base.yaml": base,
    "clusters/shared/addons.yaml": settings,
    "manifests/map.yaml": configMap("settings", { level: "1" }),
  });
  const sync = await watching(admin, repository, { mode: "apply", path: "clusters" });
  await sync.until({ states: { synced: 2 } });
  const after = async (files) => {
    const commit = repository.commit(files);
    const { files: all } = await sync.run();
    expect(all["clusters/dev.yaml"]).toMatchObject({ state: "synced", commit: repository.first });
    return { ...all["clusters/prod.yaml"], isChanged: all["clusters/prod.yaml"].commit === commit };
  };

  expect(await after({ "manifests/map.yaml": configMap("settings", { level: "2" }) })).toMatchObject({
    isChanged: true,
  });
  await sync.file("clusters/prod.yaml", "synced");
  expect(await after({ "clusters/shared/addons.yaml": [settings, addon("unused", "x")] })).toMatchObject({
    isChanged: false,
  });
  expect(await after({ "clusters/shared/base.yaml": `${yamlOf(base)}a: [` })).toMatchObject({
    state: "broken",
    message: expect.stringContaining("clusters/shared/base.yaml:"),
  });
  const moved = { ...settings, spec: { ...settings.spec, namespace: "other" } };
  expect(await after({ "clusters/shared/base.yaml": base, "clusters/shared/addons.yaml": moved })).toMatchObject({
    isChanged: true,
  });
  await sync.file("clusters/prod.yaml", "synced");
  const done = { status: "succeeded", tasks: [{ operation: "cluster.blueprint" }] };
  expect(await tasksetsOf(admin)).toMatchObject([done, done, done]);
});

test("deleting a blueprint's file uninstalls nothing by itself", async () => {
  const { admin } = await serverOf("prod");
  const [base, settings] = blueprint("v1", addon("settings", "map.yaml"));
  const repository = repositoryWith({
    "prod.yaml": rafay(named("prod"), { blueprintConfig: { name: "minimal" } }),
    "minimal.yaml": [{ ...base, metadata: { name: "minimal" } }, settings],
    "map.yaml": configMap("settings"),
  });
  const sync = await watching(admin, repository, { mode: "apply" });
  await sync.file("prod.yaml", "synced");

  repository.commit({ "minimal.yaml": null });

  expect(statesOf(await sync.run())).toEqual({ "prod.yaml": "held" });
  expect(await heldPlans(admin)).toMatchObject([{ steps: [{ operation: "cluster.blueprint" }] }]);
  expect(await tasksetsOf(admin)).toHaveLength(1);
});

test("no link, path or submodule leads out of the repository, and no hook or filter runs", async () => {
  const { admin, changes } = await serverOf("prod");
  const outside = scratch();
  const secret = outside.write("secret.yaml", configMap("outside"));
  const paths = {
    absolute: [secret, "outside the repository"],
    climbing: [`${"../".repeat(12)}${secret}`, "outside the repository"],
    linked: ["link", "link is a symbolic link"],
    through: ["folder/secret.yaml", "folder is a symbolic link"],
    among: ["manifests", "manifests/link.yaml is a symbolic link"],
    module: ["module", "module is a submodule"],
  };
  const files = Object.entries(paths).map(([name, [path]]) => [
    `${name}.yaml`,
    [onBase(name), ...blueprint("v1", addon("settings", path))],
  ]);
  const repository = repositoryWith({
    ...Object.fromEntries(files),
    ".gitattributes": "* filter=marking",
    link: new Link(secret),
    folder: new Link(outside.path),
    "manifests/map.yaml": configMap("inside"),
    "manifests/link.yaml": new Link(secret),
    "prod.yaml": new Link(outside.write("prod.yaml", named("prod", 9))),
  });
  repository.git("update-index", "--add", "--cacheinfo", `160000,${repository.first},module`);
  repository.git("commit", "--message=Add a submodule");
  const mark = join(outside.path, "mark");
  const hook = outside.write("reference-transaction", `#!/bin/sh\ntouch ${mark}\n`);
  chmodSync(hook, 0o755);
  configureGit(`[core]\nhooksPath = ${outside.path}\n[filter "marking"]\nsmudge = ${hook}\n`);

  const sync = await (await watching(admin, repository, { mode: "apply" })).run();

  expect(sync.states).toEqual({ broken: 7 });
  for (const [name, [, why]] of Object.entries({ ...paths, prod: ["", "is a symbolic link"] })) {
    expect(sync.files[`${name}.yaml`].message).toContain(why);
  }
  expect([changes(), existsSync(mark)]).toEqual([[], false]);
});

test("a URL or a ref that holds a secret, or could be an option or a command, is refused", async () => {
  const { admin, logged } = await serverOf("prod");
  const urls = [
    ...["https://s3cret@127.0.0.1/a", "https://me:s3cret@127.0.0.1/a", "https://127.0.0.1/a?token=s3cret"],
    ...["ssh://me:s3cret@127.0.0.1/a", "me:s3cret@127.0.0.1:a", "--upload-pack=s3cret", "ext::s3cret"],
    ...["ssh://-oProxyCommand=s3cret/a", "127.0.0.1:-s3cret", "git://127.0.0.1/s3cret", "../s3cret"],
  ];
  const refs = ["--upload-pack=x", "main:main", "+main", "*"].map((ref) => ({ ref }));
  const others = [...refs, { path: "../up" }, { path: "/etc" }, { path: "" }, { name: ".." }, { interval: 0 }];

  for (const wrong of [...urls.map((url) => ({ url })), ...others]) {
    const { status, body } = await admin.post("syncs", { name: "fleet", url: "file:///nowhere", ...wrong });
    expect([wrong, status, body.error]).toEqual([wrong, 400, expect.stringContaining(`${Object.keys(wrong)}: `)]);
    expect(JSON.stringify([body, logged])).not.toContain("s3cret");
  }
  expect((await admin.get("syncs")).body.items).toEqual([]);
});

test("a repository that hangs, is missing or lacks the ref is reported, and holds up no other", async () => {
  const { admin, logged, write } = await serverOf("prod");
  const silent = createServer((socket) => socket.on("error", () => undefined).resume()).listen(0, "127.0.0.1");
  await once(silent, "listening");
  onTestFinished(() => silent.close());
  const repository = repositoryWith({ "prod.yaml": named("prod", 9) });
  repository.git("tag", "--annotate", "--message=Old", "main");
  const commit = repository.commit({ "prod.yaml": named("prod") });
  // In place of ssh, it runs here what ssh would run there.
  vi.stubEnv("GIT_SSH_COMMAND", `sh ${write("ssh", 'for last; do :; done; exec sh -c "$last"')}`);
  configureGit('[url "http://me:s3cret@127.0.0.1:1/"]\ninsteadOf = http://127.0.0.1:1/\n');
  const errorOf = async (name, url, more) => (await (await watching(admin, { url }, { name, ...more })).run()).error;

  const hanging = await watching(admin, { url: `http://127.0.0.1:${silent.address().port}/a` }, { name: "hanging" });
  await once(silent, "connection");
  const errors = await Promise.all([
    errorOf("closed", "http://127.0.0.1:1/a"),
    errorOf("no-ref", repository.url, { ref: "release" }),
    errorOf("no-folder", repository.url, { path: "clusters" }),
  ]);
  const sound = await watching(admin, { url: `git@127.0.0.1:${repository.path}` }, { ref: "main" });

  await sound.file("prod.yaml", "synced", { commit });
  expect(errors).toEqual(
    [/Check the URL/, /no branch or tag release/, /no cluster file/].map((it) => expect.stringMatching(it)),
  );
  expect(JSON.stringify([errors, logged])).not.toContain("s3cret");
  expect(await hanging.show()).toMatchObject({ checking: true, polledAt: null });
  expect((await admin.post("syncs", { name: "fleet", url: repository.url })).status).toBe(409);
});
