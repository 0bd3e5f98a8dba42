import { Composer } from "yaml";
import { type Origins, treeBuilder } from "./build.ts";
import { LimitPassed } from "./limits.ts";
import { linesOf } from "./lines.ts";
import { reportSyntaxErrors } from "./syntax-errors.ts";
import { boundedTokens } from "./tokens.ts";
import { isBlank, type Reporter, type Tree } from "./tree.ts";

const MAX_ERRORS_KEPT = 100;

/** The documents of a YAML or JSON text that are neither empty nor broken. Messages quote nothing of a `secret` one. */
export function parseDocuments(text: string, report: Reporter, secret = false, origins?: Origins): Tree[] {
  const lines = linesOf(text);
  const build = treeBuilder(lines, report, origins);
  const trees: Tree[] = [];
  try {
    for (const { errors, contents, range } of frugalComposer(!!origins).compose(boundedTokens(lines), true)) {
      if (errors.length > 0) reportSyntaxErrors(errors, Math.max(0, contents?.range[0] ?? range[0]), lines, report);
      else if (contents) trees.push(build(contents, secret));
    }
  } catch (error) {
    if (!(error instanceof LimitPassed)) throw error;
    report.error(error.at, error.message);
    return [];
  }
  return trees.filter((tree) => !isBlank(tree));
}

interface ErrorLog {
  readonly errors: readonly unknown[];
  onError(source: unknown, code: string, message: string, isWarning?: boolean): void;
}

function frugalComposer(keepSourceTokens: boolean): Composer {
  // The library's search for repeated keys takes quadratic time, so the tree builder does that, and merges. The rest
  // keeps a `%YAML 1.1` line or a tag such as `!!omap` from changing what the nodes are.
  const composer = new Composer({
    uniqueKeys: false,
    merge: false,
    schema: "core",
    resolveKnownTags: false,
    keepSourceTokens,
  });
  // It keeps an Error, stack and all, for each of what may be millions of faults, and has no option to stop.
  const log = composer as unknown as ErrorLog;
  const record = log.onError;
  log.onError = (source, code, message, isWarning) => {
    if (!isWarning && log.errors.length < MAX_ERRORS_KEPT) record(source, code, message);
  };
  return composer;
}
