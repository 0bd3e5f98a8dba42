import { type Command, Option } from "commander";
import { lazily, oneOf, repeated, timeout } from "./parts.ts";

const tokens = (): Promise<typeof import("../commands/token.ts")> => import("../commands/token.ts");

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

export function addAccessCommands(program: Command): void {
  const token = program.command("token").description("make, list and revoke the server's tokens");
  withRights(token.command("create"))
    .description("print a new token, which is never shown again")
    .action(lazily(async () => (await tokens()).createCommand));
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
