#!/usr/bin/env node
import { CommanderError } from "commander";
import { outputOf } from "./grammar/globals.ts";
import { program } from "./program.ts";

// A reader that has gone, as after `| head`, must not end a taskset.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
}

try {
  await program.parseAsync();
} catch (error) {
  const shownHelp = error instanceof CommanderError && error.exitCode === 0;
  if (!shownHelp) process.exitCode = await (await import("./failure.ts")).reportFailure(error, outputOf(program));
}
// A call that hangs, or one left behind by Ctrl-C, would keep the process alive. Only the output has to finish.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))));
process.exit();
