import { GetCallerIdentityCommand } from "@aws-sdk/client-sts";
import type { Aws } from "./clients.ts";

interface Unsigned {
  readonly method: string;
  readonly protocol: string;
  readonly hostname: string;
  readonly port?: number;
  readonly path: string;
  readonly headers: Record<string, string>;
  readonly query?: Record<string, string>;
}

interface Presigner {
  presign(request: Unsigned, options: { expiresIn: number; signingDate: Date }): Promise<Unsigned>;
}

/**
 * Signs a call to STS for EKS to make, which tells it who is asking. It lasts 15 minutes, whatever it says, or until
 * the keys end if that is sooner.
 */
export async function eksToken({ sts, eks }: Aws, cluster: string): Promise<string> {
  let url = "";
  const command = new GetCallerIdentityCommand({});
  // The call goes only as far as the SDK's choice of endpoint and credentials, and is never sent.
  command.middlewareStack.add(
    () => async (args) => {
      const { protocol, hostname, port, path } = args.request as Unsigned;
      const host = port ? `${hostname}:${port}` : hostname;
      const headers = { host, "x-k8s-aws-id": cluster };
      const query = { Action: "GetCallerIdentity", Version: "2011-06-15" };
      const signer = (await sts.config.signer()) as unknown as Presigner;
      const signed = await signer.presign(
        { method: "GET", protocol, hostname, port, path, headers, query },
        // The EKS client has been used by now, so it knows if this machine's clock is off.
        { expiresIn: 60, signingDate: new Date(Date.now() + eks.config.systemClockOffset) },
      );
      url = `${protocol}//${host}${path}?${new URLSearchParams(signed.query)}`;
      return { output: { $metadata: {} }, response: {} };
    },
    { step: "build" },
  );
  await sts.send(command);
  return `k8s-aws-v1.${Buffer.from(url).toString("base64url")}`;
}
