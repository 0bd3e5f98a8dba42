import tab from "@bomb.sh/tab/commander";
import type { Command } from "commander";

/** The library adds commands of its own by these names, so it is given a copy of the grammar without daytwo's. */
function completerOf(program: Command): ReturnType<typeof tab> {
  const commands = program.commands.filter((command) => !/^complet(e|ion)$/.test(command.name()));
  return tab(Object.assign(Object.create(program), { commands }), { completionCommandName: "completion" });
}

export const printScript = (program: Command, shell: string): void =>
  completerOf(program).setup(program.name(), program.name(), shell);

/** What a script calls, with the words so far. */
export const complete = (program: Command, words: string[]): void => completerOf(program).parse(words);
