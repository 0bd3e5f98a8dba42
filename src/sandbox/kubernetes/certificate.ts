export interface Certificate {
  /** In PEM. It signs itself, so it is also what clients trust. */
  readonly cert: string;
  readonly key: string;
}

const DAY_MS = 86_400_000;
let made: Promise<Certificate> | undefined;

/** For 127.0.0.1. It is made once in a process, since loading the library takes longer than starting a sandbox. */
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
