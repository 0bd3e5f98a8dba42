import type { ReactNode } from "react";
import { afterOf, outcomeOf, subjectOf, summaryOf } from "../../src/model/phrases.ts";
import { useNow } from "../api/clock.ts";
import type { Task, Taskset } from "../api/types.ts";
import { placeOf } from "../links.ts";
import { BAD, STATUSES, Status, WARN } from "../parts/badge.tsx";
import { Changes } from "../parts/changes.tsx";
import { Notice } from "../parts/notice.tsx";
import { Prose } from "../parts/prose.tsx";
import { Elapsed } from "../parts/time.tsx";
import { Turnover, touchesNodes } from "./turnover.tsx";

interface Props {
  readonly taskset: Taskset;
  readonly task: Task;
}

/** When a task ran, within the taskset's own time. */
function Bar({ taskset, task: { status, startedAt, finishedAt } }: Props): ReactNode {
  const now = useNow();
  const timeOf = (time: string | null): number => (time ? Date.parse(time) : now);
  const [first, last] = [timeOf(taskset.createdAt), timeOf(taskset.finishedAt)];
  const share = (ms: number): string => `${Math.min(100, Math.max(0, (100 * ms) / Math.max(1, last - first)))}%`;
  return (
    <div className="track">
      {startedAt && (
        <div
          className={STATUSES[status][0]}
          style={{ marginLeft: share(timeOf(startedAt) - first), width: share(timeOf(finishedAt) - timeOf(startedAt)) }}
        />
      )}
    </div>
  );
}

const Reaping = ({ of: { found, did, inAws, left } }: { of: NonNullable<Task["reaping"]> }): ReactNode => (
  <Notice look={left ? WARN : STATUSES.reaped}>
    <p>
      <strong>The reaper found:</strong> <Prose text={found} />
    </p>
    {did.map((deed) => (
      <p key={deed}>
        <strong>It did:</strong> <Prose text={deed} />
      </p>
    ))}
    {inAws && (
      <p>
        <strong>Still going on in AWS, and not stopped:</strong> {inAws}.
      </p>
    )}
    {left && (
      <p>
        <strong>Left for you:</strong> <Prose text={left} />
      </p>
    )}
  </Notice>
);

function Report({ taskset, task }: Props): ReactNode {
  const { status, detail, error, reaping, startedAt, target } = task;
  if (reaping) return <Reaping of={reaping} />;
  const words = detail ?? outcomeOf(task);
  return (
    <>
      {words && (
        <p>
          <Prose text={words} />
        </p>
      )}
      {error && (
        <Notice look={BAD}>
          <Prose text={error} />
        </Notice>
      )}
      {(status === "running" || status === "paused") && startedAt && touchesNodes(task) && (
        <Turnover place={placeOf(taskset)} group={target} since={startedAt} />
      )}
    </>
  );
}

export function Timeline({ taskset }: { taskset: Taskset }): ReactNode {
  const { tasks } = taskset;
  return (
    <ol className="lines timeline">
      {tasks.map((task, index) => (
        <li key={task.id}>
          <span className="faint">{index + 1}</span>
          <div className="row">
            <Status of={task.status} />
            <strong>{subjectOf(task)}</strong> {summaryOf(task)}
            {task.status === "pending" && task.after.length > 0 && (
              <span className="faint">{afterOf(task, tasks)}</span>
            )}
          </div>
          <Bar taskset={taskset} task={task} />
          <span className="faint took">{task.startedAt && <Elapsed from={task.startedAt} to={task.finishedAt} />}</span>
          <div className="report stack tight">
            <Changes changes={task.changes} />
            <Report taskset={taskset} task={task} />
          </div>
        </li>
      ))}
    </ol>
  );
}
