import { plural } from "../../model/words.ts";
import type { ClusterReport } from "../../tolerations/cluster.ts";
import { type FilesReport, hasError, type Mode } from "../../tolerations/files.ts";
import { type Colors, withoutControls } from "../output.ts";
import { paragraphs } from "./paragraphs.ts";
import { table } from "./table.ts";

/** Keeps only the line breaks and tabs of a file's control characters. */
export const forTerminal = (text: string): string =>
  text.replaceAll("\r\n", "\n").replace(/[^\n\t]+/g, withoutControls);

export function diffForTerminal(diff: string, { bold, cyan, green, red }: Colors): string {
  const paints: Record<string, (line: string) => string> = { "@": cyan, "+": green, "-": red };
  const lines = forTerminal(diff).split("\n");
  return lines.map((line, index) => (index < 2 ? bold : (paints[line.charAt(0)] ?? String))(line)).join("\n");
}

const ACTIONS = {
  rewrite: { pending: "the old toleration needs rewriting", done: "rewrote the old toleration" },
  remove: { pending: "the old toleration needs removing", done: "removed the old toleration" },
  add: { pending: "the new toleration needs adding", done: "added the new toleration" },
};

export function renderFiles({ files, written, problems }: FilesReport, mode: Mode): string {
  const lines = files.flatMap(({ file, changes }) =>
    changes.map(({ line, action }) => `${file}:${line}: ${ACTIONS[action][written ? "done" : "pending"]}`),
  );
  const count = `${plural(lines.length, "change")} in ${plural(files.filter(({ changes }) => changes.length > 0).length, "file")}`;
  const listed = mode === "diff" ? [] : lines;
  if (hasError(problems)) {
    const outcome = mode === "write" ? "Nothing was written." : "The result is incomplete.";
    return paragraphs(listed, [`${outcome} Mend the errors, or leave their files out.`]);
  }
  if (lines.length === 0 && problems.length > 0)
    return `Nothing can be changed. See to ${plural(problems.length, "warning")} by hand.`;
  if (lines.length === 0) return `Nothing to change in ${plural(files.length, "file")}.`;
  return paragraphs(listed, [written ? `Made ${count}.` : `${count} to make. Run it with --write to do so.`]);
}

export function renderWorkloads({ workloads, unread }: ClusterReport, colors: Colors, plain = false): string {
  const rows = workloads.map(({ namespace, kind, name, owner }) => [namespace, kind, name, owner ?? "-"]);
  const found = `${plural(rows.length, "workload tolerates", "workloads tolerate")} the old taint and not the new one.`;
  const isFixed = workloads.some(({ kind }) => kind === "Pod" || kind === "Job");
  return paragraphs(rows.length > 0 ? table(["NAMESPACE", "KIND", "NAME", "OWNER"], rows, colors, { plain }) : [], [
    ...(rows.length > 0
      ? [`${found} Run \`daytwo migrate-tolerations --write\` on the manifests, and apply them.`]
      : []),
    ...(isFixed
      ? ["A Pod or a Job has to be deleted and made again, which also deletes its deployment in the hub."]
      : []),
    ...(unread.length > 0
      ? [`The list is incomplete: ${unread.map(({ resource }) => resource).join(", ")} could not be read.`]
      : []),
    ...(rows.length + unread.length === 0 ? ["No workload needs the new toleration."] : []),
  ]);
}
