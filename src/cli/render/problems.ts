import type { Problem } from "../../model/place.ts";
import type { Colors } from "../output.ts";

/** One line each, in the form that editors and CI systems link to its place. */
export function renderProblems(problems: readonly Problem[], { red, yellow }: Colors): string {
  return problems
    .map(({ file, line, column, severity, message }) => {
      return `${file}:${line}:${column}: ${(severity === "error" ? red : yellow)(`${severity}:`)} ${message}`;
    })
    .join("\n");
}
