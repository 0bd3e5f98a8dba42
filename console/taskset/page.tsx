import "./taskset.css";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { duration } from "../../src/model/phrases.ts";
import { isActive } from "../../src/model/taskset.ts";
import { useCancel, useRetryPlan } from "../api/changes.ts";
import { useNow } from "../api/clock.ts";
import { useTaskset } from "../api/following.ts";
import { useMayOperate } from "../api/queries.ts";
import type { Taskset } from "../api/types.ts";
import { placeOf, tasksetLink } from "../links.ts";
import { Badge, STATUSES, Status, Verdict } from "../parts/badge.tsx";
import { Button } from "../parts/button.tsx";
import { Fact, PageHeading, Section, Table } from "../parts/layout.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Notice, Trouble } from "../parts/notice.tsx";
import { Prose } from "../parts/prose.tsx";
import { Ago, Elapsed, Moment } from "../parts/time.tsx";
import { doneOf } from "./list.tsx";
import { Cancelling, Pause } from "./steering.tsx";
import { Timeline } from "./timeline.tsx";

function Expiry({ at }: { at: string }): ReactNode {
  const left = Date.parse(at) - useNow();
  return (
    <Fact name="Time until expiry">
      {left > 0 ? duration(left) : "none"}{" "}
      <span className="faint">{left > 0 ? "unless it gets further" : "so the reaper's next scan takes it"}</span>
    </Fact>
  );
}

function Facts({ taskset }: { taskset: Taskset }): ReactNode {
  const { createdAt, finishedAt, progressAt, expiresAt, planned, retryOf } = taskset;
  return (
    <dl className="card padded facts">
      <Fact name="Done">{doneOf(taskset)}</Fact>
      <Fact name={finishedAt ? "Took" : "Time so far"}>
        <Elapsed from={createdAt} to={finishedAt} />
      </Fact>
      {expiresAt && (
        <Fact name="Last progress">
          <Ago at={progressAt} />
        </Fact>
      )}
      {expiresAt && <Expiry at={expiresAt} />}
      {planned && (
        <Fact name="Forecast">
          <Verdict of={planned.verdict} />
        </Fact>
      )}
      {retryOf && (
        <Fact name="Retry of">
          <Link href={tasksetLink(retryOf)}>{retryOf}</Link>
        </Fact>
      )}
    </dl>
  );
}

const History = ({ history }: Pick<Taskset, "history">): ReactNode => (
  <Section title="History">
    <Table headings={["What", "When", "By", "Details"]}>
      {history.map(({ at, action, by, accepted = [], detail }) => (
        <tr key={at + action}>
          <th scope="row">{action}</th>
          <td data-label="When">
            <Moment at={at} />
          </td>
          <td data-label="By" title={by?.identity}>
            {by && (
              <>
                {by.user} <span className="faint">via {by.via}</span>
              </>
            )}
          </td>
          <td className="wide">
            {accepted.length > 0 && (
              <p>
                Waived <code>{accepted.join(", ")}</code>
              </p>
            )}
            {detail && <Prose text={detail} />}
          </td>
        </tr>
      ))}
    </Table>
  </Section>
);

function TasksetView({ taskset }: { taskset: Taskset }): ReactNode {
  const { id, status, ending, reason } = taskset;
  const mayOperate = useMayOperate();
  const retrying = useRetryPlan(id);
  // It outlives its dialog, since a taskset may end with nodes that could not be uncordoned.
  const cancelling = useCancel(id);
  const isUnfinished = !isActive(status) && status !== "succeeded";
  const isEnding = isActive(status) && ending;
  return (
    <>
      <PageHeading
        title={`Taskset ${id}`}
        within={placeOf(taskset)}
        badge={
          <span role="status">
            {isEnding ? <Badge look={STATUSES[ending]}>being {ending}</Badge> : <Status of={status} />}
          </span>
        }
        actions={
          mayOperate && (
            <>
              {isActive(status) && !ending && <Cancelling cluster={taskset.cluster} cancelling={cancelling} />}
              {isUnfinished && (
                <Button isPrimary isBusy={retrying.isPending} onClick={() => retrying.mutate()}>
                  Retry
                </Button>
              )}
            </>
          )
        }
      />
      <Trouble error={retrying.error} />
      <Trouble error={cancelling.error} action={<Button onClick={() => cancelling.mutate()}>Cancel again</Button>} />
      {isUnfinished && (
        <Notice look={STATUSES[status]}>
          {reason && <Prose text={reason} />} It no longer holds the cluster. A retry plans what is left, and shows that
          first.
        </Notice>
      )}
      <Facts taskset={taskset} />
      {status === "paused" && !ending && <Pause taskset={taskset} />}
      <Section title="Steps">
        <Timeline taskset={taskset} />
      </Section>
      <History history={taskset.history} />
    </>
  );
}

export function TasksetPage({ id }: { id: string }): ReactNode {
  const query = useTaskset(id);
  return (
    <>
      {!query.data && <PageHeading title="Taskset" />}
      <Loaded query={query} what="the taskset">
        {(taskset) => <TasksetView taskset={taskset} />}
      </Loaded>
    </>
  );
}
