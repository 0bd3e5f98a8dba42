import "./fleet.css";
import { type ReactNode, useMemo } from "react";
import { useSearchParams } from "wouter";
import { groupBy } from "../../src/model/maps.ts";
import { plural } from "../../src/model/words.ts";
import { useFleet } from "../api/queries.ts";
import type { Cluster } from "../api/types.ts";
import { Icon } from "../parts/icon.tsx";
import { PageHeading } from "../parts/layout.tsx";
import { Empty, Loaded } from "../parts/loaded.tsx";
import { allLabels, CONCERNS, type Filters, filtersIn, matching, queryOf } from "./filters.ts";
import { FleetTable } from "./table.tsx";

interface Filtering {
  readonly filters: Filters;
  readonly onChange: (filters: Partial<Filters>) => void;
}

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

function Search({
  fleet,
  filters: { search, labels },
  onChange,
}: Filtering & { fleet: readonly Cluster[] }): ReactNode {
  const known = useMemo(() => allLabels(fleet), [fleet]);
  const options = useMemo(
    () =>
      known.map((label) => (
        <option key={label} value={label}>
          {label}
        </option>
      )),
    [known],
  );
  return (
    <search className="row">
      <input
        type="search"
        aria-label="Search"
        placeholder="Name, region, account, version or label"
        value={search}
        onChange={({ target }) => onChange({ search: target.value })}
      />
      {known.length > 0 && (
        <select
          aria-label="Filter by label"
          value=""
          onChange={({ target }) => onChange({ labels: [...labels, target.value] })}
        >
          <option value="">Filter by label</option>
          {options}
        </select>
      )}
      {labels.map((label) => (
        <button
          key={label}
          type="button"
          aria-label={`Remove the filter ${label}`}
          onClick={() => onChange({ labels: labels.filter((each) => each !== label) })}
        >
          {label} <Icon shape="cross" />
        </button>
      ))}
    </search>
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
  return (
    <>
      <Concerns clusters={found} filters={filters} onChange={onChange} />
      <div className="spread">
        <Search fleet={fleet} filters={filters} onChange={onChange} />
        <span className="faint" role="status">
          {shown.length < fleet.length && `${shown.length} of `}
          {plural(fleet.length, "cluster")}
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
