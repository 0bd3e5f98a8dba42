import { GetCallerIdentityCommand, STSClient, type STSClientConfig } from "@aws-sdk/client-sts";
import { defaultProvider } from "@aws-sdk/credential-provider-node";
import { hasTrouble, ServiceError } from "../model/trouble.ts";
import { explaining } from "./calls.ts";
import { explain } from "./errors.ts";
import type { Credentials } from "./keys.ts";

type Config = Pick<STSClientConfig, "profile" | "maxAttempts" | "requestHandler"> & {
  readonly region: string;
  readonly endpoint?: string;
};

/** After a failure to renew an SSO token, the SDK says for half a minute that it has expired, without trying. */
const SSO_QUIET_MS = 35_000;

const ignore = (): void => undefined;

/** Loads keys afresh each time: from the environment, the shared files, a process, SSO or the machine's role. */
export function standardChain(config: Config, silent = false): (account: string | undefined) => Promise<Credentials> {
  const { region, ...clientConfig } = config;
  const { profile } = config;
  let outage: { readonly error: ServiceError; readonly at: number } | undefined;
  let known: string | undefined;

  // The SDK hides why STS or SSO gave it no keys, and tells only its log.
  const note = ({ clientName = "", commandName = "", error }: Partial<Record<string, string>> & { error?: Error }) => {
    const action = `${clientName.replace(/Client$/, "").toLowerCase()}:${commandName.replace(/Command$/, "")}`;
    const explained = error && explain(error, action);
    outage = hasTrouble(explained, "transient") ? { error: explained, at: Date.now() } : undefined;
  };
  const logger = { debug: ignore, info: ignore, warn: ignore, error: note };

  return async (account) => {
    const chain = defaultProvider({
      profile,
      ignoreCache: true,
      // The SDK warns that a profile wins over the keys in the environment, which is no news to whoever has named one.
      logger: silent || profile ? { ...logger, error: ignore } : undefined,
      clientConfig: { ...clientConfig, logger },
      parentClientConfig: { region, profile },
    });
    const credentials = await chain().catch((error: Error) => {
      if (outage && Date.now() - outage.at < SSO_QUIET_MS) throw outage.error;
      throw explain(error, "Signing in", true);
    });
    outage = undefined;
    if (account && credentials.accessKeyId !== known) await assertAccount(config, credentials, account);
    known = credentials.accessKeyId;
    return credentials;
  };
}

/** Whoever signs in to another account meanwhile must not send a running taskset to a cluster of the same name there. */
async function assertAccount(config: Config, credentials: Credentials, expected: string): Promise<void> {
  const sts = explaining("sts", new STSClient({ ...config, credentials }));
  const account = credentials.accountId ?? (await sts.send(new GetCallerIdentityCommand({}))).Account;
  if (account === expected) return;
  throw new ServiceError(
    `Your AWS credentials are now for account ${account}, but the cluster is in ${expected}. Sign in to that one again.`,
    "credentials",
  );
}
