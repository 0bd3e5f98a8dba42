import type { Problem } from "../model/place.ts";
import type { Position, Reporter } from "./yaml/tree.ts";

/** Of each severity. Reading stops at the next error, and further warnings are left out. */
const MAX_PROBLEMS = 500;

export const isError = (problem: Problem): boolean => problem.severity === "error";

class TooManyErrors extends Error {}

/** Runs `read`, and gathers what it reports in the order of the file. It has no result if it had to be stopped. */
export function gatherProblems<T>(
  file: string,
  read: (report: Reporter, hasErrors: () => boolean) => T,
): { result?: T; problems: Problem[] } {
  const problems: Problem[] = [];
  const counts = { error: 0, warning: 0 };
  const add = (severity: Problem["severity"]) => (at: Position, message: string) => {
    const excess = ++counts[severity] - MAX_PROBLEMS;
    if (excess > 1) return;
    const shown = excess === 1 ? `There are more than ${MAX_PROBLEMS} ${severity}s. Fix those shown first.` : message;
    problems.push({ file, line: at.line, column: at.column, severity, message: printable(shown) });
    if (excess === 1 && severity === "error") throw new TooManyErrors();
  };

  let result: T | undefined;
  try {
    result = read({ error: add("error"), warn: add("warning") }, () => counts.error > 0);
  } catch (error) {
    if (!(error instanceof TooManyErrors)) throw error;
  }
  return { result, problems: problems.sort((a, b) => a.line - b.line || a.column - b.column) };
}

/** Messages quote the file, which may hold text of any length, line breaks, or codes that a terminal would obey. */
export function printable(message: string): string {
  const short = message.length > 1000 ? `${message.slice(0, 500)}…${message.slice(-300)}` : message;
  return short.replace(/\p{Cc}/gu, "\uFFFD");
}
