import type { ReactNode } from "react";
import { Link, useSearchParams } from "wouter";
import { groupBy } from "../../src/model/maps.ts";
import { subjectOf, summaryOf } from "../../src/model/phrases.ts";
import { plural, some } from "../../src/model/words.ts";
import { type Tasksets, useTasksets } from "../api/queries.ts";
import type { Taskset } from "../api/types.ts";
import { clusterLink, placeOf, tasksetLink } from "../links.ts";
import { STATUSES, Status } from "../parts/badge.tsx";
import { Button } from "../parts/button.tsx";
import { PageHeading, Table } from "../parts/layout.tsx";
import { Empty, Loaded } from "../parts/loaded.tsx";
import { Ago, Elapsed } from "../parts/time.tsx";

const PAGE = 30;
const CHOICES = Object.keys(STATUSES).filter((status) => status !== "skipped");

export const doneOf = ({ tasks }: Taskset): string =>
  `${tasks.filter(({ status }) => status === "succeeded").length} of ${plural(tasks.length, "step")}`;

function titleOf({ tasks }: Taskset): string {
  const subjects = groupBy(tasks, subjectOf);
  const names = some(subjects.keys());
  return subjects.size === 1 ? `${names}: ${some(tasks.map(summaryOf))}` : names;
}

function Row({ taskset, showsCluster }: { taskset: Taskset; showsCluster?: boolean }): ReactNode {
  const { id, cluster, region, status, history, createdAt, finishedAt } = taskset;
  const by = history[0]?.by;
  return (
    <tr>
      <th scope="row">
        <Link href={tasksetLink(id)}>{titleOf(taskset)}</Link>
      </th>
      {showsCluster && (
        <td data-label="Cluster">
          <Link href={clusterLink(placeOf(taskset))}>{cluster}</Link> <span className="faint">{region}</span>
        </td>
      )}
      <td data-label="Status">
        <Status of={status} />
      </td>
      <td data-label="Done">{doneOf(taskset)}</td>
      <td data-label="By">
        {by?.user} {by && <span className="faint">via {by.via}</span>}
      </td>
      <td data-label="Started">
        <Ago at={createdAt} />
      </td>
      <td data-label="Time">
        <Elapsed from={createdAt} to={finishedAt} />
      </td>
    </tr>
  );
}

export const TasksetTable = ({
  query,
  none,
  showsCluster,
}: {
  query: Tasksets;
  none: string;
  showsCluster?: boolean;
}): ReactNode => (
  <Loaded query={query} what="the tasksets">
    {({ pages }) => {
      const tasksets = pages.flatMap(({ items }) => items);
      if (tasksets.length === 0) return <Empty>{none}</Empty>;
      return (
        <>
          <Table
            headings={["Taskset", ...(showsCluster ? ["Cluster"] : []), "Status", "Done", "By", "Started", "Time"]}
          >
            {tasksets.map((taskset) => (
              <Row key={taskset.id} taskset={taskset} showsCluster={showsCluster} />
            ))}
          </Table>
          {query.hasNextPage && (
            <p className="padded">
              <Button isBusy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
                Show older ones
              </Button>
            </p>
          )}
        </>
      );
    }}
  </Loaded>
);

export function TasksetsPage(): ReactNode {
  const [query, setQuery] = useSearchParams();
  const status = CHOICES.find((each) => each === query.get("status"));
  const choice = (
    <select
      aria-label="Status"
      value={status ?? ""}
      onChange={({ target: { value } }) => setQuery(value ? { status: value } : {}, { replace: true })}
    >
      <option value="">Any status</option>
      {CHOICES.map((each) => (
        <option key={each}>{each}</option>
      ))}
    </select>
  );
  return (
    <>
      <PageHeading title="Tasksets" actions={choice}>
        Every change, however it came in, newest first.
      </PageHeading>
      <div className="card">
        <TasksetTable
          query={useTasksets({ status, limit: PAGE })}
          showsCluster
          none={status ? `No taskset is ${status}.` : "There is no taskset yet. Applying a plan starts one."}
        />
      </div>
    </>
  );
}
