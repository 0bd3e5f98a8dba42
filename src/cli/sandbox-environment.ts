import { mkdir, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import type { Sandbox } from "../sandbox/index.ts";

export const shellQuote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** The variables that could lead a command past the sandbox, to a real account, database or hub. `sed -E` reads it too. */
export const LEADING_ELSEWHERE =
  "AWS_[A-Za-z0-9_]*|DAYTWO_(DATABASE_URL|SERVER|TOKEN)|HUB_(CONNECTION_STRING|ENDPOINT_URL)";

export const leadsElsewhere = (name: string): boolean => new RegExp(`^(${LEADING_ELSEWHERE})$`).test(name);

/** The variables that point AWS's tools, kubectl and daytwo at the sandbox, with their files made in `scratch`. */
export async function sandboxEnvironment(
  scratch: string,
  { endpoint, kubeconfig, iotHub }: Pick<Sandbox, "endpoint" | "kubeconfig" | "iotHub">,
  region: string,
): Promise<Record<string, string>> {
  const at = (name: string): string => join(scratch, name);
  await mkdir(at("bin"));
  // So that `daytwo` in the command is this very program, installed or not.
  const launcher = `#!/bin/sh\nexec ${shellQuote(process.execPath)} ${shellQuote(process.argv[1] ?? "")} "$@"\n`;
  await writeFile(at("bin/daytwo"), launcher, { mode: 0o755 });
  await writeFile(at("kubeconfig"), kubeconfig, { mode: 0o600 });
  await writeFile(at("aws-config"), "");
  const noProxy = [process.env.no_proxy || process.env.NO_PROXY || [], "127.0.0.1"].flat().join(",");
  return {
    AWS_ENDPOINT_URL: endpoint,
    AWS_REGION: region,
    AWS_DEFAULT_REGION: region,
    AWS_ACCESS_KEY_ID: "sandbox",
    AWS_SECRET_ACCESS_KEY: "sandbox",
    AWS_CONFIG_FILE: at("aws-config"),
    AWS_SHARED_CREDENTIALS_FILE: at("aws-config"),
    AWS_EC2_METADATA_DISABLED: "true",
    NO_PROXY: noProxy,
    no_proxy: noProxy,
    KUBECONFIG: at("kubeconfig"),
    ...(iotHub && { HUB_CONNECTION_STRING: iotHub.connectionString, HUB_ENDPOINT_URL: iotHub.url }),
    DAYTWO_HOME: at("home"),
    PATH: [at("bin"), process.env.PATH ?? []].flat().join(delimiter),
  };
}
