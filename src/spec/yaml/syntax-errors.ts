import type { YAMLError } from "yaml";
import type { Lines } from "./lines.ts";
import { foreignLine, slipInLine, templateInLine } from "./slips.ts";
import type { Position, Reporter } from "./tree.ts";

/** One slip derails the parser, so later errors are mostly its echoes. */
const MAX_SHOWN = 5;
const NOT_VALID = "This is not valid YAML or JSON";

/** Reports a broken document's errors, one to a line, each with its likely cause. */
export function reportSyntaxErrors(errors: readonly YAMLError[], start: number, lines: Lines, report: Reporter): void {
  const messages = new Map<number, [Position, string]>();
  for (const error of errors) {
    const [at, message] = explain(error, lines.locate(start).line, lines);
    if (!messages.has(at.line)) messages.set(at.line, [at, message]);
    // What follows a line that is not YAML at all means nothing.
    if (messages.size === MAX_SHOWN || message.startsWith(`${NOT_VALID}.`)) break;
  }
  for (const [at, message] of messages.values()) report.error(at, message);
}

function explain(error: YAMLError, firstLine: number, lines: Lines): [Position, string] {
  const at = pastIdleLines(lines.locate(error.pos[0]), lines);
  // Tabs are fine in JSON.
  const isJson = /^\s*[{[]/.test(lines.line(firstLine));
  // The parser often stumbles a line away from the cause, or only at the end if the very first line is foreign.
  for (const line of [firstLine, at.line - 1, at.line, at.line + 1]) {
    const cause = foreignLine(isJson ? lines.line(line).trimStart() : lines.line(line));
    if (cause) return [{ line, column: 1 }, `${NOT_VALID}. ${cause}`];
  }
  const hint =
    isJson && lines.line(at.line).startsWith("{") && at.line > firstLine
      ? "Put a line of --- between two documents."
      : (templateInLine(lines.line(at.line)) ?? slipInLine(lines.line(at.line)));
  const fallback = `Check the ${isJson ? "commas, brackets" : "indentation"} and quotes around this line.`;
  return [at, `${NOT_VALID}: ${withoutExcerpt(error.message)}. ${hint ?? fallback}`];
}

/** The parser places some errors at the end of the value before, which may be many comments earlier. */
function pastIdleLines(at: Position, lines: Lines): Position {
  for (let line = at.line; line <= lines.count; line++) {
    if (!/^\s*(#|$)/.test(lines.line(line))) return line === at.line ? at : { line, column: 1 };
  }
  return at;
}

/** The library quotes the text that it stumbled on, which may be a secret. */
const withoutExcerpt = (message: string): string => message.replace(/(?:(?<=\S): |(?<=escape sequence) ).*/s, "");
