import prettyMs from "pretty-ms";
import type { FileState, SyncDetails, SyncFile, SyncReply } from "../../api/syncs.ts";
import type { Colors } from "../output.ts";
import { paragraphs } from "./paragraphs.ts";
import { type Layout, table } from "./table.ts";
import { utc } from "./taskset.ts";

const short = (commit: string | null): string => commit?.slice(0, 12) ?? "-";

function coloured(state: FileState, { green, yellow, red }: Colors): string {
  if (/failed|error|broken|duplicate/.test(state)) return red(state);
  return state === "synced" ? green(state) : yellow(state);
}

export function renderSyncs(syncs: readonly SyncReply[], colors: Colors, { plain }: Layout): string {
  if (syncs.length === 0) return "There are no syncs for your token. An admin adds one with `daytwo sync add`.";
  const rows = syncs.map(({ name, url, ref, path, mode, commit, error, states }) => {
    const counts = Object.entries(states).map(([state, count]) => `${count} ${state}`);
    const status = [...(error ? [colors.red("last poll failed")] : []), ...counts].join(", ");
    return [name, url, ref, path, mode, short(commit), status || "-"];
  });
  const head = ["SYNC", "REPOSITORY", "REF", "PATH", "MODE", "COMMIT", "FILES"];
  return table(head, rows, colors, { plain, spare: ["REF", "PATH", "REPOSITORY"] }).join("\n");
}

function remarksOn({ path, message, plan, drift }: SyncFile, { bold }: Colors): string[] {
  if (!message) return [];
  const changes = (drift?.steps ?? []).flatMap(({ operation, target, changes }) =>
    changes.length === 0
      ? [`${target}: needs ${operation}`]
      : changes.map(
          ({ field, from = "none", to = "none" }) => `${target}: ${field} is ${from}, and the file says ${to}`,
        ),
  );
  const refusals = (drift?.refusals ?? []).map(({ line, message }) => `line ${line}: ${message}`);
  const next = plan ? [`See it, and approve it, with \`daytwo apply ${plan}\`.`] : [];
  return [bold(path), ...[message, ...changes, ...refusals, ...next].map((line) => `  ${line}`)];
}

export function renderSync(sync: SyncDetails, colors: Colors, { plain }: Layout): string {
  const { name, url, ref, path, mode, interval, driftInterval, clusters, commit, error, polledAt, files } = sync;
  const rows = files.map((file) => [
    file.path,
    file.cluster ?? "-",
    coloured(file.state, colors),
    short(file.commit),
    file.plan ?? file.taskset ?? "-",
  ]);
  const listing = table(["FILE", "CLUSTER", "STATE", "COMMIT", "PLAN OR TASKSET"], rows, colors, { plain });
  if (plain) return listing.join("\n");
  const { prune, allowReplace, upgradeNodeGroups } = sync;
  const switches = { "--prune": prune, "--allow-replace": allowReplace, "--upgrade-node-groups": upgradeNodeGroups };
  const terms = [
    `Mode ${mode}`,
    `polled every ${prettyMs(interval)}`,
    `drift every ${prettyMs(driftInterval)}`,
    ...Object.entries(switches).flatMap(([flag, isOn]) => (isOn ? [flag] : [])),
    ...(clusters ? [`only ${clusters.join(" ")}`] : []),
  ];
  const heading = [
    `${colors.bold(name)}: ${url}, ref ${ref}, folder ${path}`,
    `${terms.join(", ")}.`,
    polledAt ? `Last polled ${utc(polledAt, "seconds")}${commit ? `, at ${short(commit)}` : ""}.` : "Not polled yet.",
    ...(error ? [colors.red(error)] : []),
  ];
  return paragraphs(heading, files.length > 0 ? listing : [], ...files.map((file) => remarksOn(file, colors)));
}
