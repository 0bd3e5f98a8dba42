// Gives the sandbox's fleet a past and a present, through the API as anyone would.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { KubeConfig, PatchStrategy, PolicyV1Api, setHeaderOptions } from "@kubernetes/client-node";
import { parseAllDocuments, stringify } from "yaml";

const PATIENCE_MS = 60_000;
const HOUR_MS = 3_600_000;

const FLEET = parseAllDocuments(readFileSync(new URL("fleet.yaml", import.meta.url), "utf8"));

/** A cluster's file, with some fields of its group `web` changed. */
function fileOf(name, web = {}, version = undefined) {
  const file = FLEET.map((document) => document.toJS()).find(({ metadata }) => metadata.name === name);
  const { metadata, managedNodeGroups } = file.spec.config;
  metadata.version = version ?? metadata.version;
  Object.assign(managedNodeGroups[0], web);
  return stringify(file, { version: "1.1" });
}

async function setBudget(cluster, name, spec) {
  const config = new KubeConfig();
  config.loadFromFile(process.env.KUBECONFIG);
  config.setCurrentContext(cluster);
  const asMerge = setHeaderOptions("Content-Type", PatchStrategy.MergePatch);
  await config
    .makeApiClient(PolicyV1Api)
    .patchNamespacedPodDisruptionBudget({ namespace: "shop", name, body: { spec } }, asMerge);
}

function repositoryOf(files) {
  const cwd = join(process.env.DAYTWO_HOME, "clusters");
  mkdirSync(cwd);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  // Without the user's own configuration, which may sign commits or run hooks.
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=demo", "-c", "user.email=demo@example.com", ...args], {
      cwd,
      env,
      stdio: "pipe",
    });
  git("init");
  git("add", ".");
  git("commit", "--message=Upgrade payments");
  return pathToFileURL(cwd).href;
}

export async function setScenes(url, token) {
  const api = async (path, body) => {
    const reply = await fetch(`${url}/api/v1/${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${token}` },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const answer = await reply.json();
    if (!reply.ok) throw new Error(`${path}: ${answer.error}`);
    return answer;
  };
  const until = async (path, holds) => {
    for (const began = Date.now(); !holds(await api(path)); await setTimeout(200)) {
      if (Date.now() - began > PATIENCE_MS) throw new Error(`${path} has not come to be as expected.`);
    }
  };
  const stuckDrain = async (cluster) => {
    await setBudget(cluster, "storefront", { maxUnavailable: 0 });
    const shrinking = { desired: 3, accept: ["all"], drainTimeout: 6 * HOUR_MS };
    const { id } = await api(`clusters/${cluster}/nodegroups/web/scale`, shrinking);
    await until(`tasksets/${id}`, ({ tasks }) => tasks.some(({ detail }) => detail?.includes("cannot be evicted")));
    return id;
  };

  for (const region of ["us-west-2", "us-east-1", "eu-west-1"]) await api("discoveries", { region });

  // Git sync holds a plan for one cluster, and another is changed behind its back.
  const files = {
    "payments-prod.yaml": fileOf(
      "payments-prod",
      { version: "1.34", releaseVersion: undefined, labels: { pci: "true" } },
      "1.34",
    ),
    "shop-prod.yaml": fileOf("shop-prod", { tags: {} }),
  };
  await api("syncs", { name: "infra", url: repositoryOf(files) });
  await until("syncs/infra", ({ states }) => states.held === 1 && states.synced === 1);
  const tagging = await api("tasksets", fileOf("shop-prod", { tags: { owner: "on-call" } }));
  await until(`tasksets/${tagging.id}`, ({ status }) => status === "succeeded");
  await api("syncs/infra/run", {});

  await api("tasksets/reap", { only: await stuckDrain("data-dev"), expiry: 0 });
  await stuckDrain("search-prod");

  await setBudget("shop-staging", "mesh", { minAvailable: 0 });
  await api(
    "tasksets?accept=all&upgradeLatest=true",
    fileOf("shop-staging", { releaseVersion: "latest", tags: { tier: "front" } }),
  );
  await until("clusters", ({ items }) => items.every(({ statusAt }) => statusAt) && items.some(({ drift }) => drift));
}
