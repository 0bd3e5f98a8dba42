import { identityIn, type ShownPlan } from "../../engine/data.ts";
import type { ClusterIdentity } from "../../model/live.ts";
import type { Remark } from "../../model/place.ts";
import type { Change, Step } from "../../model/plan.ts";
import { plural } from "../../model/words.ts";
import type { Colors } from "../output.ts";
import { columns } from "./columns.ts";
import { assumptionLines, verdictLines } from "./forecast.ts";
import { paragraphs } from "./paragraphs.ts";

export const whereIs = ({ name, account, region }: ClusterIdentity): string =>
  `${name} (account ${account}, ${region})`;

export function subjectOf({ operation, target }: Pick<Step, "operation" | "target">): string {
  if (/^cluster\.(blueprint|placement)$/.test(operation)) return "system components";
  if (operation.startsWith("cluster.")) return "control plane";
  return `${operation.startsWith("addon.") ? "add-on" : "group"} ${target}`;
}

function renderChange({ field, from, to }: Change): string {
  if (from === undefined) return `+ ${field}: ${to}`;
  return to === undefined ? `- ${field}: ${from}` : `~ ${field}: ${from} → ${to}`;
}

export function renderPlan(plan: ShownPlan, colors: Colors): string {
  const { bold, dim, red } = colors;
  const { steps, refusals, unmanaged, notes, findings, pods } = plan;
  const counts = [
    refusals.length > 0 ? plural(refusals.length, "refusal") : [],
    steps.length > 0 ? plural(steps.length, "step") : [],
  ].flat();
  const place = ({ file, line, path }: Remark): string => (file ? `${file}:${line}: ${path}` : path);
  return paragraphs(
    [bold(`${whereIs(identityIn(plan))}: ${counts.join(", ") || "no changes"}`)],
    refusals.length === 0
      ? []
      : [
          red("Refused. Nothing is applied until each of these is settled:"),
          ...refusals.flatMap((refusal) => [`  ${red("✗")} ${place(refusal)}`, `    ${refusal.message}`]),
        ],
    renderSteps(steps, colors),
    findings.length > 0 || pods ? verdictLines(plan, colors) : [],
    assumptionLines(plan, colors),
    notes.map((note) => `Note: ${note}`),
    unmanaged.length === 0
      ? []
      : [
          "Unmanaged, and left as it is:",
          ...columns(unmanaged.map((each) => [`  ${each.path} (line ${each.line})`, each.message])).map(dim),
        ],
  );
}

function renderSteps(steps: ShownPlan["steps"], { bold, dim, green, red, yellow }: Colors): string[] {
  const number = (id: string): number => steps.findIndex((step) => step.id === id) + 1;
  const headings = columns(
    steps.map((step) => {
      const verb = step.operation.split(".")[1] ?? "";
      const disturbance = step.disruptive ? yellow(step.effect === "roll" ? "rolls nodes" : "evicts pods") : "in place";
      const action = { create: green("create"), drain: yellow("drain"), delete: red("delete") }[verb] ?? disturbance;
      // A step that another one of these waits for goes without saying.
      const direct = step.after.filter(
        (id) => !steps.some((other) => step.after.includes(other.id) && other.after.includes(id)),
      );
      const traits = [
        action,
        step.effect === "replace" ? "part of a replacement" : [],
        step.reversible ? [] : "cannot be undone",
        direct.length > 0 ? `after ${direct.map(number).join(", ")}` : [],
      ];
      return [`${number(step.id)}.`.padStart(4), bold(subjectOf(step)), traits.flat().join(", ")];
    }),
  );
  return steps.flatMap(({ changes, notes }, index) => [
    headings[index] ?? "",
    ...[...changes.map(renderChange), ...notes.map(dim)].map((line) => `        ${line}`),
  ]);
}
