import { expect, test, vi } from "vitest";
import { BIN, shellWith, start } from "../support/cli.ts";
import { withWeb } from "../support/files.ts";

// util-linux's `script` gives the program a real terminal.

async function applyOnTerminal() {
  const shell = await shellWith(withWeb());
  const env = {
    ...shell.env,
    CI: undefined,
    TERM: "xterm",
    NODE: process.execPath,
    BIN,
    FILE: shell.write("next.yaml", withWeb({ maxSize: 9 })),
  };
  const apply = start("script", ["-qec", 'stty cols 120 rows 40; exec "$NODE" "$BIN" apply "$FILE"', "/dev/null"], {
    env,
    input: null,
  });
  const shows = (text) => vi.waitFor(() => expect(apply.output.stdout).toContain(text), { timeout: 30_000 });
  await shows("Apply 1 step to prod (account 111122223333, us-west-2)? [y/N]");
  return { shell, shows, type: (keys) => apply.child.stdin.write(keys), ended: () => apply };
}

test.each([
  ["no", "n\n"],
  ["Enter", "\n"],
  ["Ctrl-C", "\u0003"],
  ["Ctrl-D", "\u0004"],
])("%s at the question changes nothing", async (_, keys) => {
  const { shell, type, ended } = await applyOnTerminal();

  type(keys);

  expect(await ended()).toMatchObject({ code: 1, stdout: expect.stringContaining("Nothing was changed") });
  expect(shell.changes()).toEqual([]);
});

test("yes starts progress that is redrawn in place, and Ctrl-C then says how to go on", async () => {
  const { shell, shows, type, ended } = await applyOnTerminal();
  shell.inject({ action: "UpdateNodegroupConfig", kind: "stall-update" });

  type("y\n");
  await shows("Ctrl-C is safe");
  type("\u0003");

  const { code, stdout } = await ended();
  expect([code, stdout]).toEqual([1, expect.stringContaining("Go on with: daytwo taskset resume")]);
  expect(stdout).toContain("\u001b[2K");
});

test("a cluster that moves while the question is open is not changed", async () => {
  const { shell, type, ended } = await applyOnTerminal();
  await shell.daytwo("apply", shell.write("other.yaml", withWeb({ maxSize: 6 })), "--yes");

  type("y\n");

  expect(await ended()).toMatchObject({ code: 3, stdout: expect.stringContaining("out of date") });
  expect(shell.changes()).toEqual(["UpdateNodegroupConfig"]);
});
