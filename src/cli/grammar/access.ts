import { type Command, InvalidArgumentError, Option } from "commander";
import { clusterName, lazily, oneOf, repeated, timeout } from "./parts.ts";

const tokens = (): Promise<typeof import("../commands/token.ts")> => import("../commands/token.ts");
const credentials = (): Promise<typeof import("../commands/credentials.ts")> => import("../commands/credentials.ts");
const clusters = (): Promise<typeof import("../commands/cluster.ts")> => import("../commands/cluster.ts");

const withRights = (command: Command): Command =>
  command
    .addOption(
      new Option("--role <role>", "viewer, operator or admin")
        .argParser(oneOf("viewer", "operator", "admin"))
        .makeOptionMandatory(),
    )
    .option("--name <name>", "who or what it is for, for the history")
    .option("--cluster <pattern>", "only clusters whose ARNs match, with * for any text; repeatable", repeated)
    .option("--expires <duration>", "how long it lasts, such as 12h or 90d (default: until it is revoked)", timeout);

function claim(text: string, earlier: readonly [string, string][] = []): [string, string][] {
  const [, name, pattern] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  if (!name || !pattern) throw new InvalidArgumentError("Give a claim and a pattern, as in ref=refs/heads/main.");
  if (earlier.some(([other]) => other === name)) throw new InvalidArgumentError("Give each claim once.");
  return [...earlier, [name, pattern]];
}

function addTokenCommands(token: Command): void {
  withRights(token.command("create"))
    .description("print a new token, which is never shown again")
    .action(lazily(async () => (await tokens()).createCommand));
  withRights(token.command("trust"))
    .description("admit an OIDC issuer's tokens, so that CI needs no stored secret")
    .requiredOption("--issuer <url>", "as its tokens have it in iss")
    .requiredOption("--audience <audience>", "what they have to have in aud")
    .requiredOption("--subject <pattern>", "what sub has to match, with * for any text")
    .option("--claim <name=pattern>", "what another claim has to match; repeatable", claim)
    .action(lazily(async () => (await tokens()).trustCommand));
  token
    .command("list")
    .description("list tokens and trusts")
    .action(lazily(async () => (await tokens()).listCommand));
  token
    .command("revoke")
    .description("end a token or a trust, at once")
    .argument("<id>", "its id, from `daytwo token list`")
    .action(lazily(async () => (await tokens()).revokeCommand));
}

function addCredentialsCommands(parent: Command): void {
  parent
    .command("add")
    .description("let the server use a role or a profile, or replace what a name stands for")
    .argument("<name>", "as cluster files and `cluster register` name it")
    .option("--role-arn <arn>", "a role to assume")
    .option("--aws-profile <name>", "a profile that the server has (default: its own identity)")
    .option("--external-id-env <variable>", "take the role's external id from this environment variable")
    .addOption(new Option("--external-id-stdin", "or from standard input").conflicts("externalIdEnv"))
    .action(lazily(async () => (await credentials()).addCommand));
  parent
    .command("list")
    .description("list the registered credentials")
    .action(lazily(async () => (await credentials()).listCommand));
  parent
    .command("remove")
    .description("let no new work use them")
    .argument("<name>", "their name")
    .action(lazily(async () => (await credentials()).removeCommand));
}

function addClusterCommands(cluster: Command): void {
  cluster
    .command("register")
    .description("add a cluster to the server's fleet, or set its credentials and project anew")
    .argument("[name]", "the cluster", clusterName)
    .option("--all", "every cluster in the region that is not registered yet")
    .option("--credentials <name>", "how the server signs in to it (default: as itself)")
    .option("--project <name>", "its project, for Rafay's routes")
    .action(lazily(async () => (await clusters()).registerCommand));
  cluster
    .command("list")
    .description("list the registered clusters, as the server last read them")
    .option("--project <name>", "only this project's")
    .action(lazily(async () => (await clusters()).listCommand));
  cluster
    .command("deregister")
    .description("take a cluster off the list; changes nothing in AWS")
    .argument("<cluster>", "its name or ARN")
    .action(lazily(async () => (await clusters()).deregisterCommand));
}

export function addAccessCommands(program: Command): void {
  addTokenCommands(program.command("token").description("make, list and revoke the server's tokens"));
  addCredentialsCommands(
    program.command("credentials").description("register the AWS identities that the server may use"),
  );
  addClusterCommands(program.command("cluster").description("register clusters with a server"));
}
