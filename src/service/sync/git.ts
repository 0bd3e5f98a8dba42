import { spawn } from "node:child_process";
import { once } from "node:events";
import { devNull } from "node:os";
import { DaytwoError, messageOf } from "../../model/errors.ts";
import { printable } from "../../spec/problems.ts";

const MAX_OUTPUT_MB = 128;
const MAX_COMPLAINT = 4000;

const SETTINGS = [
  `core.hooksPath=${devNull}`,
  "gc.auto=0",
  "maintenance.auto=false",
  // What is fetched stays one pack, whose size can be watched.
  "fetch.unpackLimit=1",
  // A git that has outlived a killed server gives up by itself.
  "http.lowSpeedLimit=1",
  "http.lowSpeedTime=180",
];

/** The server's secrets, what would point git at another repository, and what would have it print credentials. */
const WITHHELD =
  /^(DAYTWO_|GIT_(TRACE|CURL_VERBOSE|WORK_TREE|COMMON_DIR|INDEX_FILE|NAMESPACE|SHALLOW|GRAFT|OBJECT_DIR|ALTERNATE_))/;

export interface GitCall {
  /** The bare repository. It need not exist yet. */
  readonly folder: string;
  readonly url: string;
  readonly signal: AbortSignal;
}

const environmentOf = ({ folder, url }: GitCall): NodeJS.ProcessEnv => ({
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !WITHHELD.test(name))),
  GIT_DIR: folder,
  // It holds for redirects and for `insteadOf` too.
  GIT_ALLOW_PROTOCOL: ["https", "ssh", ...(/^(http|file)(?=:)/.exec(url)?.slice(1) ?? [])].join(":"),
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_TERMINAL_PROMPT: "0",
  GCM_INTERACTIVE: "never",
  SSH_ASKPASS_REQUIRE: "never",
  LC_ALL: "C",
});

/** The server's git configuration may have put a token into the URL. */
const withoutSecrets = (complaint: string): string =>
  printable(
    complaint
      .replace(/(:\/\/)[^/\s]*@/g, "$1")
      .replace(/\s+/g, " ")
      .trim(),
  );

export class GitFailed extends DaytwoError {}

/** Runs git once, with no shell, and gives its output. */
export async function git(call: GitCall, args: readonly string[], input = ""): Promise<Buffer> {
  call.signal.throwIfAborted();
  // In a session of its own, ssh has no terminal to ask on, and all that git has started can be ended with it.
  const child = spawn("git", [...SETTINGS.flatMap((setting) => ["-c", setting]), ...args], {
    env: environmentOf(call),
    detached: true,
  });
  const kill = (): void => {
    try {
      if (child.pid) process.kill(-child.pid, "SIGKILL");
    } catch {
      // It has ended by itself.
    }
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
  };
  const output: Buffer[] = [];
  let room = MAX_OUTPUT_MB * 2 ** 20;
  let complaint = "";
  child.stdout.on("data", (chunk: Buffer) => {
    room -= chunk.length;
    if (room < 0) kill();
    else output.push(chunk);
  });
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    if (complaint.length < MAX_COMPLAINT) complaint += text;
  });
  child.stdin.on("error", () => undefined).end(input);

  call.signal.addEventListener("abort", kill);
  const [code] = await once(child, "close")
    .catch((error: unknown) => {
      throw new DaytwoError(`The server cannot run git: ${messageOf(error)}. Install git there, on its PATH.`);
    })
    .finally(() => call.signal.removeEventListener("abort", kill));
  call.signal.throwIfAborted();
  if (room < 0)
    throw new DaytwoError(`git ${args[0]} passes the limit of ${MAX_OUTPUT_MB} MB. Use a smaller repository.`);
  if (code !== 0) throw new GitFailed(`git ${args[0]} failed: ${withoutSecrets(complaint) || `exit code ${code}`}`);
  return Buffer.concat(output);
}
