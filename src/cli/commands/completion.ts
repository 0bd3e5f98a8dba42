import tab from "@bomb.sh/tab/commander";
import type { Command } from "commander";

/** Tells a script that there is nothing to offer but the shell's own file names. */
const FILES = ":0";

/** The library's script needs the bash-completion package, offers no files, and evaluates what has been typed. */
const bashScript = (name: string): string => `__${name}_complete() {
  local word
  COMPREPLY=()
  while IFS=$'\\t' read -r word _; do
    case $word in
      ${FILES}) ;;
      :*) compopt +o default 2>/dev/null ;;
      *) COMPREPLY+=("$word") ;;
    esac
  done < <(${name} complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  return 0
}
complete -o default -F __${name}_complete ${name}`;

/** The library adds commands of its own by these names, so it is given a copy of the grammar without daytwo's. */
function completerOf(program: Command): ReturnType<typeof tab> {
  const commands = program.commands.filter((command) => !/^complet(e|ion)$/.test(command.name()));
  return tab(Object.assign(Object.create(program), { commands }), { completionCommandName: "completion" });
}

export function printScript(program: Command, shell: string): void {
  if (shell === "bash") console.log(bashScript(program.name()));
  else completerOf(program).setup(program.name(), program.name(), shell);
}

/** What a script calls, with the words so far. The library knows neither aliases nor what is a file. */
export function complete(program: Command, words: string[]): void {
  // Bash makes three words of `--sort=name`.
  const current = words.at(-1)?.replace(/^=$/, "") ?? "";
  let command = program;
  const before = words
    .slice(0, -1)
    .filter((word) => word !== "=")
    .map((word) => {
      const named = command.commands.find((each) => [each.name(), ...each.aliases()].includes(word));
      command = named ?? command;
      return named?.name() ?? word;
    });
  const flag = [...command.options, ...program.options].find(
    ({ long, short, required }) => required && [long, short].includes(before.at(-1) ?? ""),
  );
  const isFile = flag ? /<(file|plan)>/.test(flag.flags) : command.registeredArguments[0]?.name() === "file";
  if (isFile && !current.startsWith("-")) console.log(FILES);
  else completerOf(program).parse([...before, current]);
}
