import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, vi } from "vitest";
import { systemClock } from "../../src/model/clock.ts";
import { scratch, yamlOf } from "./files.ts";

export class Link {
  constructor(target) {
    this.target = target;
  }
}

/** Gives every git of the test this configuration, in place of the developer's. */
export function configureGit(text = "") {
  vi.stubEnv("GIT_CONFIG_GLOBAL", scratch().write("config", `[user]\nname = Test\nemail = test@example.com\n${text}`));
  vi.stubEnv("GIT_CONFIG_NOSYSTEM", "1");
  onTestFinished(() => vi.unstubAllEnvs());
}

/** A real repository. `commit` takes, by path, a text, a document, a list of documents, a Link, or null to delete. */
export function repositoryWith(first) {
  configureGit();
  const { path } = scratch();
  const git = (...args) => execFileSync("git", args, { cwd: path, encoding: "utf8", stdio: "pipe" }).trim();
  const commit = (files) => {
    for (const [name, content] of Object.entries(files)) {
      const file = join(path, name);
      mkdirSync(dirname(file), { recursive: true });
      rmSync(file, { force: true });
      if (content instanceof Link) symlinkSync(content.target, file);
      else if (typeof content === "string" || Buffer.isBuffer(content)) writeFileSync(file, content);
      else if (content) writeFileSync(file, [content].flat().map(yamlOf).join("---\n"));
    }
    git("add", "--all");
    git("commit", "--allow-empty", "--message=Change");
    return git("rev-parse", "HEAD");
  };
  git("init", "--initial-branch=main");
  return { path, url: pathToFileURL(path).href, git, commit, first: commit(first) };
}

/** Adds a sync. Unless its settings say otherwise, it polls only when it is asked to. */
export async function watching(admin, { url }, settings = {}) {
  const { name = "fleet" } = settings;
  const added = await admin.post("syncs", { name, url, interval: 3_600_000, ...settings });
  expect(added.status, added.body.error).toBe(201);
  const show = async () => {
    const { body } = await admin.get(`syncs/${name}`);
    return { ...body, files: Object.fromEntries(body.files.map((file) => [file.path, file])) };
  };
  const until = (wanted) =>
    vi.waitFor(
      async () => {
        const sync = await show();
        expect(sync).toMatchObject(wanted);
        return sync;
      },
      { timeout: 90_000, interval: 200 },
    );
  return {
    show,
    until,
    /** The file, once it is in a state. */
    file: async (path, state, rest = {}) => (await until({ files: { [path]: { state, ...rest } } })).files[path],
    /** Has everything checked, and gives the sync as it is then. */
    async run() {
      await admin.post(`syncs/${name}/run`);
      return until({ checking: false });
    },
  };
}

export const statesOf = ({ files }) => Object.fromEntries(Object.values(files).map(({ path, state }) => [path, state]));

/** Oldest first. */
export const tasksetsOf = async (admin) => (await admin.get("tasksets")).body.items.reverse();
export const heldPlans = async (admin) => (await admin.get("plans?awaitsApproval=true")).body.items;

/** The real time, until it is put forward. */
export function clockAhead() {
  const { sleep } = systemClock;
  const clock = { ahead: 0, now: () => Date.now() + clock.ahead, sleep };
  return clock;
}
