export interface Certificate {
  /** In PEM. */
  readonly cert: string;
  readonly key: string;
}

const DAY_MS = 86_400_000;
let made: Promise<Certificate> | undefined;

/**
 * For 127.0.0.1. It signs itself, so it is also what clients trust. It is made once in a process, since loading the
 * library takes longer than starting a sandbox.
 */
export function loopbackCertificate(): Promise<Certificate> {
  made ??= makeCertificate();
  return made;
}

async function makeCertificate(): Promise<Certificate> {
  const { generate } = await import("selfsigned");
  const pems = await generate([{ name: "commonName", value: "daytwo-sandbox" }], {
    keyType: "ec",
    algorithm: "sha256",
    notBeforeDate: new Date(Date.now() - DAY_MS),
    extensions: [
      { name: "basicConstraints", cA: true, critical: true },
      { name: "keyUsage", digitalSignature: true, keyCertSign: true, critical: true },
      { name: "subjectAltName", altNames: [{ type: 7, ip: "127.0.0.1" }] },
    ],
  });
  return { cert: pems.cert, key: pems.private };
}

/** Signs a user in wherever the loopback certificate is the authority. */
export async function clientCertificate(user: string, group?: string): Promise<Certificate> {
  const { generate } = await import("selfsigned");
  const subject = [{ name: "commonName", value: user }, ...(group ? [{ name: "organizationName", value: group }] : [])];
  const pems = await generate(subject, {
    keyType: "ec",
    algorithm: "sha256",
    notBeforeDate: new Date(Date.now() - DAY_MS),
    ca: await loopbackCertificate(),
    extensions: [{ name: "extKeyUsage", clientAuth: true }],
  });
  return { cert: pems.cert, key: pems.private };
}
