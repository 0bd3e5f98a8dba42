import { readFile } from "node:fs/promises";
import { createSecureContext, type SecureContextOptions } from "node:tls";
import type { KubeClient } from "../../kube/client.ts";
import { DaytwoError, messageOf } from "../../model/errors.ts";

export interface TlsFiles {
  readonly cert?: string;
  readonly key?: string;
  /** What signs callers' certificates. By default, the cluster's own authority, as for the kubelets of EKS. */
  readonly ca?: string;
}

const DAY_MS = 86_400_000;

async function selfSigned(name: string, ip: string | undefined): Promise<SecureContextOptions> {
  const { generate } = await import("selfsigned");
  const pems = await generate([{ name: "commonName", value: name }], {
    keyType: "ec",
    algorithm: "sha256",
    notBeforeDate: new Date(Date.now() - DAY_MS),
    notAfterDate: new Date(Date.now() + 3650 * DAY_MS),
    extensions: [
      { name: "subjectAltName", altNames: [{ type: 2, value: name }, ...(ip ? [{ type: 7 as const, ip }] : [])] },
    ],
  });
  return { cert: pems.cert, key: pems.private };
}

/** Gives what reads the kubelet's TLS settings, so that a renewed certificate is picked up. */
export async function credentialsFrom(
  kube: KubeClient,
  { cert, key, ca }: TlsFiles,
  { nodeName, ip }: { readonly nodeName: string; readonly ip?: string },
): Promise<() => Promise<SecureContextOptions>> {
  if (!cert !== !key) throw new DaytwoError("Set both APISERVER_CERT_LOCATION and APISERVER_KEY_LOCATION, or neither.");
  const own = cert && key ? undefined : await selfSigned(nodeName, ip);
  return async () => {
    // An empty list trusts nobody, whereas none would trust every public authority.
    const authority = ca ? undefined : ((await kube.authority()) ?? []);
    try {
      const options: SecureContextOptions = {
        ...(cert && key ? { cert: await readFile(cert), key: await readFile(key) } : own),
        ca: ca ? await readFile(ca) : authority,
        minVersion: "TLSv1.2",
      };
      if (ca && !`${options.ca}`.includes("BEGIN CERTIFICATE")) throw new Error(`${ca} holds no certificate`);
      createSecureContext(options);
      return options;
    } catch (error) {
      throw new DaytwoError(`The APISERVER_*_LOCATION files cannot be used: ${messageOf(error)}. Name PEM files.`);
    }
  };
}
