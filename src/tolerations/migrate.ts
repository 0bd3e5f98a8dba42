import { isSeq } from "yaml";
import { OLD_TAINT_KEY } from "../model/virtual-taint.ts";
import { editsFor } from "./edits.ts";
import { edited, type Manifest, parseManifest, type Remark } from "./manifest.ts";
import { secretLines } from "./secrets.ts";
import { type Change, survey } from "./survey.ts";
import { NAMES_OLD_KEY } from "./taints.ts";
import { firstMismatch } from "./verify.ts";

export interface Migration {
  /** The same as before if there is an error. */
  readonly text: string;
  /** Each at the line of its old toleration. */
  readonly changes: readonly { readonly line: number; readonly action: Change["action"] }[];
  readonly remarks: readonly Remark[];
  /** The lines of the original that a diff must not show. */
  readonly secretLines: ReadonlySet<number>;
}

const UNSAFE =
  "The toleration cannot be edited without changing something else, as when it holds a template, or shares an anchor " +
  "with what must stay. Write it out in full in its own list, or change it by hand.";

/** Moves one file's text to the new toleration. */
export function migrate(original: string, keepOld: boolean): Migration {
  const untouched = (remarks: readonly Remark[]): Migration => ({
    text: original,
    changes: [],
    remarks,
    secretLines: new Set(),
  });
  const before = parseManifest(original);
  const { changes, remarks } = survey(before.documents, keepOld);
  if (before.errors.length > 0) return untouched(whyUnread(before, changes.size > 0));
  if (changes.size === 0 || remarks.some(({ severity }) => severity === "error")) return untouched(remarks);

  const { edits, rewritten } = editsFor(before, changes);
  const text = edited(before, edits);
  const mismatch = firstMismatch(before, parseManifest(text), changes, rewritten);
  if (mismatch) return untouched([{ at: mismatch, severity: "error", message: UNSAFE }]);
  const made = [...changes].flatMap(([list, ofList]) => {
    const node = before.origins.get(list);
    return ofList.map(({ action, index, old }) => {
      // An alias stands elsewhere than what it repeats.
      const item = isSeq(node) ? node.items[index] : undefined;
      return { line: (item ? before.locate(item.range[0]) : old).line, action };
    });
  });
  return { text, changes: made.sort((a, b) => a.line - b.line), remarks, secretLines: secretLines(before) };
}

/** A file that is not YAML matters only if it names the old key. */
function whyUnread({ text, errors: [first] }: Manifest, hasChanges: boolean): Remark[] {
  // UTF-16 without a byte order mark passes for UTF-8 with a null beside each letter.
  const lines = text.replaceAll("\0", "").split("\n");
  const naming = lines.flatMap((line, index) =>
    NAMES_OLD_KEY.test(line) ? { line: index + 1, column: line.search(NAMES_OLD_KEY) + 1 } : [],
  );
  const at = naming.find(({ line }) => !/^\s*#/.test(lines[line - 1] ?? "")) ?? naming[0];
  if (!first || !at) return first && hasChanges ? [first] : [];
  const message =
    /\{\{|\{%/.test(lines[first.at.line - 1] ?? "") || lines.some((line) => /^\s*\{[{%]/.test(line))
      ? `${OLD_TAINT_KEY} is named here, but the file is a template, not YAML. Change the toleration by hand, and check the rendered output with \`daytwo migrate-tolerations --check -\`.`
      : `${OLD_TAINT_KEY} is named here, but line ${first.at.line} keeps the file from being edited. ${first.message}`;
  return [{ at, severity: "error", message }];
}
