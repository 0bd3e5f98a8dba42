import { type ReactNode, useId, useMemo, useRef, useState } from "react";
import type { Cluster } from "../api/types.ts";
import { Icon } from "../parts/icon.tsx";
import { allLabels, type Filtering } from "./filters.ts";

export function Search({
  fleet,
  filters: { search, labels },
  onChange,
}: Filtering & { fleet: readonly Cluster[] }): ReactNode {
  const [list, field] = [useId(), useRef<HTMLInputElement>(null)];
  const [typed, setTyped] = useState("");
  const options = useMemo(() => allLabels(fleet).map((label) => <option key={label} value={label} />), [fleet]);
  const add = (label: string): void => {
    onChange({ labels: [...labels, label.trim()] });
    setTyped("");
  };
  const remove = (label: string): void => {
    field.current?.focus();
    onChange({ labels: labels.filter((each) => each !== label) });
  };
  return (
    <search className="row">
      <input
        type="search"
        aria-label="Search"
        placeholder="Name, region, account, version or label"
        value={search}
        onChange={({ target }) => onChange({ search: target.value })}
      />
      <input
        ref={field}
        list={list}
        aria-label="Filter by label"
        placeholder="Filter by label"
        value={typed}
        onChange={({ target: { value }, nativeEvent }) => {
          // A choice from the list is added at once, and what is typed with Enter.
          const { inputType = "insertReplacementText" } = nativeEvent as Partial<InputEvent>;
          (inputType === "insertReplacementText" ? add : setTyped)(value);
        }}
        onKeyDown={({ key }) => key === "Enter" && add(typed)}
      />
      <datalist id={list}>{options}</datalist>
      {labels.map((label) => (
        <button key={label} type="button" aria-label={`Remove the filter ${label}`} onClick={() => remove(label)}>
          {label} <Icon shape="cross" />
        </button>
      ))}
    </search>
  );
}
