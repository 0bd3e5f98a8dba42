import { isAbsolute, relative, sep } from "node:path";
import { FILE_HEADERS_ONLY, formatPatch, structuredPatch } from "diff";
import type { Migration } from "./migrate.ts";

/** As `patch -p1` and `git apply` want it, which follow neither links nor `..`. */
function nameInDiff(realPath: string): string {
  const near = relative("", realPath).split(sep);
  return (near[0] === ".." && isAbsolute(realPath) ? realPath.split(sep).slice(1) : near).join("/");
}

/** A unified diff, or undefined if it could not help showing a Secret. */
export function diffOf(realPath: string, original: string, { text, secretLines }: Migration): string | undefined {
  const name = nameInDiff(realPath);
  // `git apply` needs one line of context. After a document's last line, that is only its `---`.
  const context = secretLines.size > 0 ? 1 : 3;
  // Without a tab and a label after it, `patch` ends a name at its first space.
  const [was, is] = name.includes(" ") ? ["before", "after"] : [];
  const patch = structuredPatch(`a/${name}`, `b/${name}`, original, text, was, is, { context });
  const showsSecret = patch.hunks.some(({ oldStart, oldLines }) =>
    Array.from({ length: oldLines }, (_, index) => oldStart + index).some((line) => secretLines.has(line)),
  );
  // To a diff, a lone carriage return ends no line, so its lines are not those of YAML.
  if (showsSecret || (secretLines.size > 0 && /\r(?!\n)/.test(original))) return undefined;
  return formatPatch(patch, FILE_HEADERS_ONLY);
}
