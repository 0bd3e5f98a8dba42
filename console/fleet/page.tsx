import "./fleet.css";
import { type ReactNode, useMemo } from "react";
import { useSearchParams } from "wouter";
import { groupBy } from "../../src/model/maps.ts";
import { plural } from "../../src/model/words.ts";
import { useFleet } from "../api/queries.ts";
import type { Cluster } from "../api/types.ts";
import { PageHeading } from "../parts/layout.tsx";
import { Empty, Loaded } from "../parts/loaded.tsx";
import { Ago } from "../parts/time.tsx";
import { CONCERNS, type Filtering, type Filters, filtersIn, matching, queryOf } from "./filters.ts";
import { Search } from "./search.tsx";
import { FleetTable } from "./table.tsx";

function Concerns({ clusters, filters, onChange }: Filtering & { clusters: readonly Cluster[] }): ReactNode {
  return (
    <fieldset className="concerns" aria-label="Show only">
      {[undefined, ...CONCERNS].map((concern) => (
        <button
          key={concern?.id ?? "all"}
          type="button"
          aria-pressed={concern === filters.concern}
          onClick={() => onChange({ concern })}
        >
          <strong>{(concern ? clusters.filter(concern.fits) : clusters).length}</strong> {concern?.name ?? "Clusters"}
        </button>
      ))}
    </fieldset>
  );
}

function namesakesIn(fleet: readonly Cluster[]): Set<string> {
  const alike = [...groupBy(fleet, ({ name, region }) => `${name} ${region}`).values()];
  return new Set(alike.flatMap((clusters) => (clusters.length > 1 ? clusters.map(({ arn }) => arn) : [])));
}

function Fleet({ fleet }: { fleet: readonly Cluster[] }): ReactNode {
  const [query, setQuery] = useSearchParams();
  const filters = filtersIn(query);
  const onChange = (changed: Partial<Filters>): void =>
    setQuery(queryOf({ ...filters, ...changed }), { replace: true });
  const namesakes = useMemo(() => namesakesIn(fleet), [fleet]);
  const found = matching(fleet, filters);
  const shown = filters.concern ? found.filter(filters.concern.fits) : found;
  const [oldest] = shown.flatMap(({ statusAt }) => statusAt ?? []).sort();
  return (
    <>
      <Concerns clusters={found} filters={filters} onChange={onChange} />
      <div className="spread">
        <Search fleet={fleet} filters={filters} onChange={onChange} />
        <span className="faint">
          <span role="status">
            {shown.length < fleet.length && `${shown.length} of `}
            {plural(fleet.length, "cluster")}
          </span>
          {oldest && (
            <>
              , as of <Ago at={oldest} />
            </>
          )}
        </span>
      </div>
      <div className="card">
        {shown.length > 0 ? (
          <FleetTable clusters={shown} namesakes={namesakes} filters={filters} onChange={onChange} />
        ) : (
          <Empty>
            No cluster matches.{" "}
            <button type="button" onClick={() => setQuery({}, { replace: true })}>
              Clear the filters
            </button>
          </Empty>
        )}
      </div>
    </>
  );
}

export function FleetPage(): ReactNode {
  return (
    <>
      <PageHeading title="Fleet" />
      <Loaded query={useFleet()} what="the fleet">
        {(fleet) =>
          fleet.length > 0 ? (
            <Fleet fleet={fleet} />
          ) : (
            <div className="card">
              <Empty>
                No cluster that your token can see is registered. An admin adds a region's with{" "}
                <code>daytwo cluster register --all --region REGION</code>.
              </Empty>
            </div>
          )
        }
      </Loaded>
    </>
  );
}
