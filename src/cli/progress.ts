import { createLogUpdate } from "log-update";
import { subjectOf, summaryOf } from "../model/phrases.ts";
import type { Task, Taskset } from "../model/taskset.ts";
import { colorsFor, tame } from "./output.ts";
import { whereIs } from "./render/plan.ts";
import { elapsed, taskLines } from "./render/taskset.ts";

/** CI systems end a job that prints nothing for long, and a roll can be quiet for an hour. */
const REMINDER_MS = 2 * 60_000;

export interface Progress {
  update(taskset: Taskset): void;
  clear(): void;
}

/** Progress on standard error: redrawn in place on a terminal, and a line for each change anywhere else. */
export function startProgress(): Progress {
  const { CI, TERM } = process.env;
  const { update, clear } = process.stderr.isTTY && !CI && TERM !== "dumb" ? live() : plain();
  return { update: (taskset) => update(tame(taskset)), clear };
}

const heading = ({ id, cluster }: Taskset): string => `Taskset ${id} on ${whereIs(cluster)}`;

function live(): Progress {
  // Hiding the cursor would leave it hidden after a kill.
  const draw = createLogUpdate(process.stderr, { showCursor: true });
  const colors = colorsFor(process.stderr);
  const update = (taskset: Taskset): void => {
    const { tasks } = taskset;
    // What has scrolled off the top cannot be redrawn, so a long list gives way to the tasks that are running.
    const room = Math.max(1, (process.stderr.rows || 24) - 6);
    const all = taskLines(tasks, colors);
    const running = tasks.filter(({ status }) => status === "running");
    const lines = all.length <= room ? all : taskLines(running, colors).slice(0, room);
    const done = tasks.filter(({ status }) => status === "succeeded").length;
    const footer = colors.dim(`${done} of ${tasks.length} done. Ctrl-C is safe.`);
    draw([colors.bold(heading(taskset)), "", ...lines, "", footer].join("\n"));
  };
  return { update, clear: () => draw.clear() };
}

function plain(): Progress {
  const told = new Map<string, { state: string; at: number }>();
  const print = (line: string): boolean => process.stderr.write(`${new Date().toISOString().slice(11, 19)} ${line}\n`);
  const tell = (task: Task): void => {
    const { id, status, detail, error, startedAt, finishedAt } = task;
    const state = `${status}${detail ? `, ${detail}` : ""}${error ? `. ${error}` : ""}`;
    const last = told.get(id);
    const overdue = status === "running" && Date.now() - (last?.at ?? 0) > REMINDER_MS;
    if (last?.state === state && !overdue) return;
    told.set(id, { state, at: Date.now() });
    const time = finishedAt || last?.state === state ? ` (${elapsed(startedAt, finishedAt)})` : "";
    if (status !== "pending") print(`${subjectOf(task)}, ${summaryOf(task)}: ${state}${time}`);
  };
  return {
    update(taskset) {
      if (told.size === 0) print(heading(taskset));
      taskset.tasks.forEach(tell);
    },
    clear: () => undefined,
  };
}
