import { spawn } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { DaytwoError } from "../../../model/errors.ts";

const PROGRAMS = ["etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager"] as const;
export type Program = (typeof PROGRAMS)[number];

export interface RunningProgram {
  /** Once it has ended, its name and last words. */
  obituary(): string | undefined;
  stop(): Promise<void>;
}

const KEPT_LOG_CHARACTERS = 1500;

// The shell kills its program when stdin closes. That happens however this process ends, even by SIGKILL.
const SUPERVISOR = `
  scratch=$1; shift; exec 3<&0
  "$@" & program=$!
  exec 2>/dev/null
  (read -r _ <&3; kill -9 $program) & watcher=$!
  wait $program; kill $watcher; rm -rf "$scratch"`;

function locate(program: Program): string | undefined {
  const candidates = (process.env.PATH ?? "").split(delimiter).map((folder) => resolve(join(folder, program)));
  return candidates.find((path) => {
    try {
      accessSync(path, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

export function requirePrograms(): void {
  const missing = PROGRAMS.filter((program) => !locate(program));
  if (missing.length === 0) return;
  throw new DaytwoError(
    `A real Kubernetes needs ${missing.join(", ")} on PATH. Install conda-forge's kubernetes-server and etcd, as in: ` +
      "micromamba create --name kube --channel conda-forge kubernetes-server etcd",
  );
}

/** Runs a program in the scratch folder, which is removed when it ends. */
export function runProgram(program: Program, flags: readonly string[], scratch: string): RunningProgram {
  const child = spawn("/bin/sh", ["-c", SUPERVISOR, program, scratch, locate(program) ?? program, ...flags], {
    cwd: scratch,
    // etcd refuses to start if one of its variables repeats a flag.
    env: { PATH: `${process.env.PATH}${delimiter}/bin` },
    stdio: ["pipe", "ignore", "pipe"],
    // Ctrl-C must not take Kubernetes away from a command that is still winding down.
    detached: true,
  });
  let log = "";
  let ended = false;
  const keep = (words: unknown): void => {
    log = `${log}${words}`.slice(-KEPT_LOG_CHARACTERS);
  };
  child.on("error", keep).stderr.on("data", keep);
  const closed = new Promise((done) => child.on("close", done)).then(() => {
    ended = true;
  });
  return {
    obituary: () => (ended ? `${program} stopped, saying:\n${log.trim()}` : undefined),
    stop() {
      child.stdin.destroy();
      return closed;
    },
  };
}
