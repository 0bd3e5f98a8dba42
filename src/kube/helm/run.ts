import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { type FileHandle, mkdir, mkdtemp, open, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import { text } from "node:stream/consumers";
import type { Chart } from "../../model/blueprint/definition.ts";
import { DaytwoError, messageOf } from "../../model/errors.ts";
import { type PostRender, type PostRenderer, servePostRenderer } from "./post-renderer.ts";
import { inheritedEnvironment } from "./version.ts";

/** In a container, the next process has the same id. */
const PROCESS = randomBytes(3).toString("hex");

let localChartFlags: readonly string[] = [];

/** For a server. Helm would follow a `$ref` in an uploaded chart's schema to any file or URL. It needs Helm 3.16. */
export function distrustLocalCharts(): void {
  localChartFlags = ["--skip-schema-validation"];
}

/** How helm reaches the cluster. */
export interface HelmAccess {
  readonly major: number;
  readonly server: string;
  /** In base64. */
  readonly certificateAuthority: string;
  readonly token: string;
}

export interface HelmCall {
  /** Whose call it is. */
  readonly taskset: string;
  readonly args: readonly string[];
  readonly chart?: Chart;
  readonly postRender?: PostRender;
  /** Helm is stopped when it aborts. */
  readonly signal: AbortSignal;
  started?(pid: number): void;
}

export interface HelmResult {
  readonly ok: boolean;
  /** Both may hold secrets. */
  readonly stdout: string;
  readonly stderr: string;
}

function environmentOf(folder: string, { server, token }: HelmAccess): NodeJS.ProcessEnv {
  return {
    ...inheritedEnvironment(),
    KUBECONFIG: join(folder, "kubeconfig"),
    KUBECACHEDIR: join(folder, "cache"),
    HELM_PLUGINS: join(folder, "plugins"),
    // Should the kubeconfig go missing, helm would otherwise try localhost.
    HELM_KUBEAPISERVER: server,
    HELM_KUBETOKEN: token,
  };
}

const kubeconfigOf = ({ server, certificateAuthority }: HelmAccess): object => ({
  apiVersion: "v1",
  kind: "Config",
  clusters: [{ name: "eks", cluster: { server, "certificate-authority-data": certificateAuthority } }],
  contexts: [{ name: "eks", context: { cluster: "eks" } }],
  "current-context": "eks",
});

/** Gives the arguments that name the chart. */
async function layOut({ source }: Chart, folder: string): Promise<string[]> {
  if ("repository" in source) {
    const { repository, name, version } = source;
    const where = repository.startsWith("oci:")
      ? [`${repository.replace(/\/+$/, "")}/${name}`]
      : [name, `--repo=${repository}`];
    return [...where, `--version=${version}`];
  }
  const root = join(folder, "archive" in source ? "chart.tgz" : "chart");
  for (const { path, data } of "archive" in source ? [{ path: "", data: source.archive }] : source.files) {
    const target = resolve(root, path);
    if (!`${target}${sep}`.startsWith(root + sep)) throw new DaytwoError(`${path} is outside its chart. Plan again.`);
    await mkdir(dirname(target), { recursive: true });
    await writeFile(target, Buffer.from(data, "base64"));
  }
  return [root, ...localChartFlags];
}

/** A file that has lost its name before it has any contents, so that not even a crash leaves it behind. */
async function nameless(folder: string, contents: string): Promise<FileHandle> {
  const path = join(folder, "values");
  const file = await open(path, "wx+", 0o600);
  await rm(path);
  await file.write(contents, 0);
  return file;
}

/** It also clears away what another process of the taskset left behind when it was killed. */
async function privateFolder(taskset: string): Promise<string> {
  const prefix = `daytwo-helm-${taskset}-`;
  const own = `${prefix}${PROCESS}-`;
  const left = (await readdir(tmpdir())).filter((name) => name.startsWith(prefix) && !name.startsWith(own));
  await Promise.allSettled(left.map((name) => rm(join(tmpdir(), name), { recursive: true })));
  return mkdtemp(join(tmpdir(), own));
}

/** Runs helm once, with no shell. The token goes in its environment, and values in files that it inherits. */
export async function runHelm(
  access: HelmAccess,
  { taskset, args, chart, postRender, signal, started }: HelmCall,
): Promise<HelmResult> {
  const folder = await privateFolder(taskset).catch((error: unknown) => {
    throw new DaytwoError(`helm needs a temporary folder: ${messageOf(error)}. Set TMPDIR to one that can be written.`);
  });
  const exiting = new AbortController();
  const cleanUp = (): void => {
    exiting.abort();
    rmSync(folder, { recursive: true, force: true });
  };
  process.once("exit", cleanUp);
  const values: FileHandle[] = [];
  let renderer: PostRenderer | undefined;
  try {
    await writeFile(join(folder, "kubeconfig"), JSON.stringify(kubeconfigOf(access)), { mode: 0o600 });
    for (const contents of chart?.values ?? []) values.push(await nameless(folder, contents));
    renderer = postRender && (await servePostRenderer(folder, access.major, postRender));
    const all = [
      ...args,
      ...(chart ? await layOut(chart, folder) : []),
      ...values.map((_, index) => `--values=/dev/fd/${3 + index}`),
      ...(renderer?.args ?? []),
    ];
    // Helm would take a folder of the chart's name, where it runs, for the chart.
    const cwd = await mkdtemp(join(folder, "empty-"));
    const child = spawn("helm", all, {
      cwd,
      env: environmentOf(folder, access),
      stdio: ["ignore", "pipe", "pipe", ...values.map(({ fd }) => fd)],
    });
    for (const each of [signal, exiting.signal]) each.addEventListener("abort", () => child.kill());
    if (child.pid) started?.(child.pid);
    const [[code], stdout = "", stderr = ""] = await Promise.all([
      once(child, "close"),
      ...[child.stdout, child.stderr].map((stream) => (stream ? text(stream) : "")),
    ]).catch((error: unknown) => {
      throw new DaytwoError(`helm could not be run: ${messageOf(error)}. Check that it is on PATH.`);
    });
    if (renderer?.errors.length) throw renderer.errors[0];
    return { ok: code === 0, stdout, stderr };
  } finally {
    process.off("exit", cleanUp);
    renderer?.close();
    await Promise.all(values.map((file) => file.close()));
    cleanUp();
  }
}
