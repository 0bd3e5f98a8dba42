import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { DaytwoError } from "../../../model/errors.ts";
import { type Access, kubeconfig } from "../access.ts";
import { succeeded } from "../api.ts";
import { clientCertificate, loopbackCertificate } from "../certificate.ts";
import { ApiClient } from "./client.ts";
import { type Program, type RunningProgram, requirePrograms, runProgram } from "./programs.ts";

export interface ControlPlaneOptions {
  /** The URL that the API server posts a TokenReview to, for a token that it does not know. */
  readonly tokenWebhook?: string;
  /** They come last, so they override the usual ones. */
  readonly flags?: Partial<Record<Program, readonly string[]>>;
}

export interface ControlPlane {
  readonly url: string;
  /** In PEM. */
  readonly ca: string;
  readonly adminToken: string;
  close(): Promise<void>;
}

const START_TIMEOUT_MS = 120_000;
const POLL_MS = 100;

/** Starts a real Kubernetes without kubelets, and resolves once pods can be created in it. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  requirePrograms();
  const { cert: ca, key } = await loopbackCertificate();
  const [apiPort, clientPort, peerPort] = await freePorts(3);
  const admin = { url: `https://127.0.0.1:${apiPort}`, ca, token: randomUUID() };
  const usual = usualFlags(admin.url, `http://127.0.0.1:${clientPort}`, `http://127.0.0.1:${peerPort}`, options);
  const scratch = await mkdtemp(join(tmpdir(), "daytwo-kubernetes-"));
  const client = new ApiClient(admin);
  const running: RunningProgram[] = [];

  const start = (program: Program): void => {
    running.push(runProgram(program, [...usual[program], ...(options.flags?.[program] ?? [])], scratch));
  };
  async function close(): Promise<void> {
    await Promise.all(running.map((program) => program.stop()));
    await rm(scratch, { recursive: true, force: true });
  }
  async function untilServed(path: string): Promise<void> {
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!(await client.send({ method: "GET", path }).then(succeeded, () => false))) {
      const late = Date.now() > deadline ? `${path} was not served within ${START_TIMEOUT_MS / 1000} s.` : undefined;
      const reason = running.map((program) => program.obituary()).find(Boolean) ?? late;
      if (reason) throw new DaytwoError(`Kubernetes did not start: ${reason}`);
      await setTimeout(POLL_MS);
    }
  }

  try {
    for (const [name, text] of Object.entries(await files(admin, key, options)))
      await writeFile(join(scratch, name), text);
    start("etcd");
    start("kube-apiserver");
    await untilServed("/readyz");
    start("kube-scheduler");
    start("kube-controller-manager");
    await untilServed("/api/v1/namespaces/default/serviceaccounts/default");
    return { url: admin.url, ca, adminToken: admin.token, close };
  } catch (error) {
    await close();
    throw error;
  } finally {
    client.close();
  }
}

/** All are held at once, so that they differ. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

async function files(
  admin: Access,
  tlsKey: string,
  { tokenWebhook }: ControlPlaneOptions,
): Promise<Record<string, string>> {
  const toKubelets = await clientCertificate("kube-apiserver-kubelet-client", "system:masters");
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return {
    "tls.crt": admin.ca,
    "tls.key": tlsKey,
    "to-kubelets.crt": toKubelets.cert,
    "to-kubelets.key": toKubelets.key,
    "accounts.key": privateKey.export({ type: "sec1", format: "pem" }).toString(),
    "tokens.csv": `${admin.token},admin,1,"system:masters"\n`,
    "admin.json": kubeconfig(new Map([["admin", admin]])),
    ...(tokenWebhook && {
      "webhook.json": kubeconfig(new Map([["hook", { ...admin, url: tokenWebhook, token: "" }]])),
    }),
  };
}

function usualFlags(url: string, etcd: string, peer: string, options: ControlPlaneOptions): Record<Program, string[]> {
  const ofClient = [
    "--kubeconfig=admin.json",
    "--leader-elect=false",
    "--secure-port=0",
    "--kube-api-qps=200",
    "--kube-api-burst=400",
  ];
  const webhook = [
    "--authentication-token-webhook-config-file=webhook.json",
    "--authentication-token-webhook-version=v1",
  ];
  return {
    etcd: [
      "--data-dir=etcd",
      "--unsafe-no-fsync",
      `--listen-client-urls=${etcd}`,
      `--advertise-client-urls=${etcd}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=default=${peer}`,
    ],
    "kube-apiserver": [
      `--etcd-servers=${etcd}`,
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      "--endpoint-reconciler-type=none",
      `--secure-port=${new URL(url).port}`,
      "--tls-cert-file=tls.crt",
      "--tls-private-key-file=tls.key",
      "--kubelet-client-certificate=to-kubelets.crt",
      "--kubelet-client-key=to-kubelets.key",
      "--service-account-key-file=accounts.key",
      "--service-account-signing-key-file=accounts.key",
      `--service-account-issuer=${url}`,
      "--service-cluster-ip-range=10.100.0.0/16",
      "--token-auth-file=tokens.csv",
      "--authorization-mode=RBAC",
      "--allow-privileged=true",
      ...(options.tokenWebhook ? webhook : []),
    ],
    "kube-scheduler": ofClient,
    "kube-controller-manager": [
      ...ofClient,
      "--service-account-private-key-file=accounts.key",
      "--root-ca-file=tls.crt",
      // Otherwise it makes a folder under /usr/libexec.
      "--flex-volume-plugin-dir=plugins",
    ],
  };
}
