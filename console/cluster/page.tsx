import { useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef } from "react";
import { Link } from "wouter";
import { keyOf, type Tasksets, useCluster, useMayOperate, useTasksets, whereOf } from "../api/queries.ts";
import type { Cluster, Place } from "../api/types.ts";
import { labelsOf } from "../fleet/filters.ts";
import { Health, StaleAmis, Support } from "../fleet/standing.tsx";
import { fileLink } from "../links.ts";
import { Fact, PageHeading, Section, Whereabouts } from "../parts/layout.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { TasksetTable } from "../taskset/list.tsx";
import { Addons } from "./addons.tsx";
import { ActiveTaskset, Ailments, HeldPlans } from "./news.tsx";
import { NodeGroups } from "./node-groups.tsx";

const HISTORY_PAGE = 10;

function Standing({ cluster }: { cluster: Cluster }): ReactNode {
  const { version, status, support } = cluster;
  const until = (support.tier === "extended" ? support.extendedUntil : support.standardUntil)?.slice(0, 10);
  const labels = labelsOf(cluster);
  return (
    <dl className="card padded facts">
      <Fact name="Version">
        {version || "?"} <span className="faint">{status.toLowerCase()}</span>
      </Fact>
      <Fact name="Support left">
        <Support of={cluster} /> {support.daysRemaining !== undefined && <span className="faint">to {until}</span>}
      </Fact>
      <Fact name="Stale AMIs">
        <StaleAmis of={cluster} />
      </Fact>
      <Fact name="Health">
        <Health of={cluster} />
      </Fact>
      {labels.length > 0 && (
        <Fact name="Labels">
          {labels.map((label) => (
            <Link key={label} className="chip" href={`/?${new URLSearchParams({ label })}`}>
              {label}
            </Link>
          ))}
        </Fact>
      )}
    </dl>
  );
}

/** AWS is seldom asked, but at once when one of the cluster's tasks has begun or ended. */
function useRereading(place: Place, { data }: Tasksets): void {
  const client = useQueryClient();
  const newest = data?.pages[0]?.items[0];
  const state = data && JSON.stringify([newest?.id, newest?.tasks.map(({ status }) => status)]);
  const seen = useRef(state);
  useEffect(() => {
    if (seen.current !== undefined && seen.current !== state) void client.invalidateQueries({ queryKey: keyOf(place) });
    seen.current = state;
  });
}

export function ClusterPage({ place }: { place: Place }): ReactNode {
  const cluster = useCluster(place);
  const history = useTasksets({ cluster: place.name, ...whereOf(place), limit: HISTORY_PAGE });
  const mayOperate = useMayOperate();
  useRereading(place, history);
  const isRefused = !cluster.data && cluster.isError;
  return (
    <>
      <PageHeading
        title={place.name}
        badge={<Whereabouts of={place} />}
        actions={
          !isRefused && (
            <Link className="button" href={fileLink(place)}>
              {mayOperate ? "Edit the cluster file" : "Plan a cluster file"}
            </Link>
          )
        }
      />
      <Loaded query={cluster} what="the cluster">
        {(found) => (
          <>
            <Standing cluster={found} />
            <ActiveTaskset newest={history.data?.pages[0]?.items[0]} />
            <HeldPlans arn={found.arn} />
            <Ailments cluster={found} />
          </>
        )}
      </Loaded>
      {!isRefused && (
        <>
          <NodeGroups place={place} version={cluster.data?.version} />
          <Addons place={place} />
        </>
      )}
      {(!isRefused || !!history.data?.pages[0]?.items.length) && (
        <Section title="History">
          <TasksetTable query={history} none="daytwo has not changed this cluster yet." />
        </Section>
      )}
    </>
  );
}
