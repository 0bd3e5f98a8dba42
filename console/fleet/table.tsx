import { useWindowVirtualizer } from "@tanstack/react-virtual";
import { memo, type ReactNode, useCallback, useLayoutEffect, useRef, useState } from "react";
import { Link } from "wouter";
import type { Cluster } from "../api/types.ts";
import { clusterLink, tasksetLink } from "../links.ts";
import { Sign, Status } from "../parts/badge.tsx";
import { Icon } from "../parts/icon.tsx";
import { type Filtering, labelsOf, type Order } from "./filters.ts";
import { DRIFTED, Health, StaleAmis, Support } from "./standing.tsx";

const ROW_PX = 37;
const COLUMNS: readonly (readonly [string, Order?])[] = [
  ["Cluster", "name"],
  ["Region", "region"],
  ["Version", "version"],
  ["Support left", "support"],
  ["Stale AMIs", "stale"],
  ["Health"],
  ["Drift"],
  ["Taskset"],
  ["Labels"],
];

const Cells = memo(({ cluster, isNamesake }: { cluster: Cluster; isNamesake: boolean }): ReactNode => {
  const { name, region, account, version, drift, activeTaskset } = cluster;
  const labels = labelsOf(cluster);
  return (
    <>
      <th scope="row">
        <Link href={clusterLink(cluster)}>{name}</Link> {isNamesake && <span className="faint">{account}</span>}
      </th>
      <td data-label="Region" title={`Account ${account}`}>
        {region}
      </td>
      <td data-label="Version">{version || "?"}</td>
      <td data-label="Support left">
        <Support of={cluster} />
      </td>
      <td data-label="Stale AMIs">
        <StaleAmis of={cluster} />
      </td>
      <td data-label="Health" title={(cluster.healthIssues ?? cluster.errors)?.join("\n")}>
        <Health of={cluster} />
      </td>
      <td data-label="Drift">{drift && <Sign look={DRIFTED}>drifted</Sign>}</td>
      <td data-label="Taskset">
        {activeTaskset && (
          <Link href={tasksetLink(activeTaskset.id)} aria-label={`Taskset on ${name}: ${activeTaskset.status}`}>
            <Status of={activeTaskset.status} />
          </Link>
        )}
      </td>
      <td className="labels" title={labels.join("\n")}>
        {labels.map((label) => (
          <span key={label} className="chip">
            {label}
          </span>
        ))}
      </td>
    </>
  );
});

interface Props extends Filtering {
  readonly clusters: readonly Cluster[];
  /** The ARNs of those that share their name and region with another. */
  readonly namesakes: ReadonlySet<string>;
}

/** Only the rows in and near the window are in the page. */
export function FleetTable({ clusters, namesakes, filters: { order, isReversed }, onChange }: Props): ReactNode {
  const body = useRef<HTMLTableSectionElement>(null);
  const [top, setTop] = useState(0);
  useLayoutEffect(() => setTop(Math.round((body.current?.getBoundingClientRect().top ?? 0) + scrollY)));
  const rows = useWindowVirtualizer({
    count: clusters.length,
    estimateSize: () => ROW_PX,
    // A row keeps its measured height when a filter moves it.
    getItemKey: useCallback((index: number) => clusters[index]?.arn ?? index, [clusters]),
    overscan: 10,
    scrollMargin: top,
  });
  const shown = rows.getVirtualItems();
  return (
    <table className="fleet" aria-label="Clusters" aria-rowcount={clusters.length + 1}>
      <thead>
        <tr aria-rowindex={1}>
          {COLUMNS.map(([heading, own]) => (
            <th
              key={heading}
              scope="col"
              aria-sort={own !== order ? undefined : isReversed ? "descending" : "ascending"}
            >
              {own ? (
                <button
                  type="button"
                  onClick={() => onChange({ order: own, isReversed: own === order && !isReversed })}
                >
                  {heading} {own === order && <Icon shape={isReversed ? "down" : "up"} />}
                </button>
              ) : (
                heading
              )}
            </th>
          ))}
        </tr>
      </thead>
      <tbody ref={body} style={{ height: rows.getTotalSize(), paddingTop: (shown[0]?.start ?? top) - top }}>
        {shown.map(({ index }) => {
          const cluster = clusters[index] as Cluster;
          return (
            <tr key={cluster.arn} ref={rows.measureElement} data-index={index} aria-rowindex={index + 2}>
              <Cells cluster={cluster} isNamesake={namesakes.has(cluster.arn)} />
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
