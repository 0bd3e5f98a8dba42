import { type ReactNode, useDeferredValue, useMemo, useState } from "react";
import { countFates, FATES } from "../../src/model/forecast.ts";
import type { Finding, Pod } from "../api/types.ts";
import { Badge } from "../parts/badge.tsx";
import { byZone } from "../parts/by-zone.ts";
import { Fact } from "../parts/layout.tsx";
import { Empty } from "../parts/loaded.tsx";
import { Mark } from "../parts/marks.tsx";
import { Prose } from "../parts/prose.tsx";
import { Zone } from "./zone.tsx";
import { FATE_LOOKS, nameOf, narrowed, nodesIn, type Played } from "./zones.ts";

const MEANINGS: Readonly<Record<Pod["fate"], string>> = {
  blocks: "It cannot be evicted.",
  lost: "It goes, and nothing recreates it.",
  pending: "It goes, and its replacement fits nowhere.",
  moves: "It is replaced on another node.",
  stays: "It is not evicted.",
};

const sentence = (clause: string): string => `${clause.charAt(0).toUpperCase()}${clause.slice(1)}.`;

function Chosen({ pod, findings }: { pod: Pod; findings: readonly Finding[] }): ReactNode {
  const about = (name: string): Finding[] => findings.filter(({ objects }) => objects.includes(name));
  // A finding names the workload of its pods too, but is not about the workload's other pods. A note is.
  const serious = about(nameOf(pod)).filter(({ severity }) => severity !== "note");
  const own = serious.length > 0 ? serious : about(pod.workload).filter(({ severity }) => severity === "note");
  return (
    <>
      <h3>
        <code>{nameOf(pod)}</code>
      </h3>
      <p>
        <Badge look={FATE_LOOKS[pod.fate]}>{pod.fate}</Badge> {MEANINGS[pod.fate]}
      </p>
      <dl className="stack tight">
        <Fact name="Why">
          <Prose text={sentence(pod.reason)} />
        </Fact>
        {own.map(({ code, severity, message, fix }) => (
          <Fact key={code + message} name={`${severity === "note" ? "Note on" : "Fix for"} ${code}`}>
            <Prose text={fix} />
          </Fact>
        ))}
        <Fact name="Node">
          <code>{pod.node}</code>
        </Fact>
      </dl>
    </>
  );
}

/** The nodes that a change touches, by zone, with the fate of each pod. */
export function Picture({ played, findings }: { played: Played; findings: readonly Finding[] }): ReactNode {
  const [fate, setFate] = useState<Pod["fate"]>();
  const [typed, setTyped] = useState("");
  const search = useDeferredValue(typed.trim().toLowerCase());
  const [picked, pick] = useState<Pod>();
  const counts = useMemo(() => countFates(played.pods), [played]);
  const all = useMemo(() => nodesIn(played), [played]);
  const shown = useMemo(() => narrowed(all, fate, search), [all, fate, search]);
  const zones = useMemo(() => byZone(shown), [shown]);
  const isShown = picked && shown.find(({ name }) => name === picked.node)?.pods.includes(picked);
  const chosen = isShown ? picked : shown[0]?.pods[0];

  return (
    <div className="picture">
      <div className="spread">
        <fieldset className="row legend" aria-label="Show only the pods of one fate">
          {FATES.filter((each) => counts[each] || each === fate).map((each) => (
            <button
              key={each}
              type="button"
              aria-pressed={each === fate}
              title={MEANINGS[each]}
              onClick={() => setFate(each === fate ? undefined : each)}
            >
              <Mark look={FATE_LOOKS[each]} /> {each} <strong>{counts[each] ?? 0}</strong>
            </button>
          ))}
        </fieldset>
        <input
          type="search"
          aria-label="Find a pod or node"
          placeholder="Find a pod or node"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
      </div>
      <div className="zones">
        {zones.map(([name, nodes]) => (
          <Zone
            key={name}
            name={name}
            nodes={nodes}
            chosen={nodes.some((node) => node.name === chosen?.node) ? chosen : undefined}
            onChoose={pick}
          />
        ))}
        {zones.length === 0 && <Empty>No pod matches.</Empty>}
      </div>
      <section
        className={`chosen stack tight ${picked === chosen ? "picked" : ""}`}
        aria-label="The chosen pod"
        aria-live="polite"
      >
        {chosen ? <Chosen pod={chosen} findings={findings} /> : <p className="faint">No pod is chosen.</p>}
      </section>
    </div>
  );
}
