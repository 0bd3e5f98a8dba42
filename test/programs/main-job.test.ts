import { rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { shellWith, start } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { AFTER_PATH, BEFORE, BEFORE_PATH } from "../support/main-job.ts";
import { eventually } from "../support/server.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

async function run(program, args, options) {
  // npm hands its settings down, and these are to be a user's own commands.
  const env = Object.fromEntries(
    Object.keys(process.env).flatMap((name) => (/^npm_(package|config_local)/.test(name) ? [[name, undefined]] : [])),
  );
  const result = await start(program, args, {
    ...options,
    env: { ...env, npm_config_prefer_offline: "true", ...options?.env },
  });
  expect(result.code, result.stderr).toBe(0);
  return result;
}

/** What is committed, with nothing installed or built. */
async function freshClone() {
  const path = join(scratch().path, "clone");
  await run("git", ["clone", "--quiet", ROOT, path]);
  return path;
}

async function expectMainJob(bin) {
  const job = '"$0" apply "$1" --yes && "$0" plan "$1" --detailed-exitcode';
  const sandbox = ["sandbox", "--from", BEFORE_PATH, "--update-time", "50"];
  const { stdout } = await run(bin, [...sandbox, "--", "sh", "-c", job, bin, AFTER_PATH], { cwd: scratch().path });
  expect(stdout).toMatch(/7 steps.*succeeded.*no changes/s);

  const server = start(bin, ["serve", "--port", "0"], { env: { DAYTWO_HOME: scratch().path } });
  const url = await eventually(() => /http\S+(?=\n)/.exec(server.output.stdout)[0]);
  const script = /src="([^"]+)"/.exec(await (await fetch(url)).text())[1];
  expect(await (await fetch(new URL(script, url))).text()).toContain("Sign in");
}

test("the AWS CLI shows the state that an apply left", async () => {
  const shell = await shellWith(BEFORE);
  const eks = async (...args) => (await run("aws", ["eks", ...args, "--output", "json"], { env: shell.env })).json();
  const group = async (name) =>
    (await eks("describe-nodegroup", "--cluster-name", "shop", "--nodegroup-name", name)).nodegroup;

  expect((await shell.daytwo("apply", AFTER_PATH, "--yes")).code).toBe(0);

  expect((await eks("describe-cluster", "--name", "shop")).cluster.version).toBe("1.34");
  expect(await group("web")).toMatchObject({
    version: "1.33",
    scalingConfig: { minSize: 2, desiredSize: 5, maxSize: 8 },
    labels: { tier: "storefront" },
  });
  expect(await group("batch")).toMatchObject({ status: "ACTIVE", version: "1.34", capacityType: "SPOT" });
  const { addon } = await eks("describe-addon", "--cluster-name", "shop", "--addon-name", "coredns");
  expect(addon.addonVersion).toBe("v1.12.4-eksbuild.1");
});

test("a fresh clone starts, and packed and installed globally it does the main job", { timeout: 300_000 }, async () => {
  const [cwd, prefix] = [await freshClone(), scratch().path];

  const { stdout } = await run("npm", ["start"], { cwd });
  expect(stdout).toMatch(/7 steps.*Forecast: blocked.*shop\/mesh has 2.*Forecast: safe.*succeeded.*no changes/s);

  rmSync(join(cwd, "dist"), { recursive: true });
  const tarball = (await run("npm", ["pack", "--silent"], { cwd })).stdout.trim();
  await run("npm", ["install", "--global", "--prefix", prefix, join(cwd, tarball)], { cwd: prefix });
  await expectMainJob(join(prefix, "bin", "daytwo"));
});

test("installed from a git URL, daytwo does the main job", { timeout: 300_000 }, async () => {
  const project = scratch();
  project.write("package.json", "{}");

  await run("npm", ["install", `git+${pathToFileURL(await freshClone())}`], { cwd: project.path });

  await expectMainJob(join(project.path, "node_modules", ".bin", "daytwo"));
});
