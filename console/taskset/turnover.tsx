import { type ReactNode, useState } from "react";
import { groupBy } from "../../src/model/maps.ts";
import { plural, some } from "../../src/model/words.ts";
import { useNodes } from "../api/queries.ts";
import type { Member, Place, Task } from "../api/types.ts";
import { GOOD, type Look, UNKNOWN, VERDICTS } from "../parts/badge.tsx";
import { byZone } from "../parts/by-zone.ts";
import { Loaded } from "../parts/loaded.tsx";
import { Mark, Marks } from "../parts/marks.tsx";
import { Gaps, Notice } from "../parts/notice.tsx";
import { Ago } from "../parts/time.tsx";

const MAX_BUDGETS_SHOWN = 10;

const STAGES = {
  "held up": VERDICTS.blocked,
  cordoned: ["warn", "pause"],
  "from before": ["quiet", "dot"],
  joining: ["busy", "plus"],
  new: GOOD,
  "not ready": ["grave", "cross"],
  unknown: UNKNOWN,
} as const satisfies Record<string, Look>;

type Stage = keyof typeof STAGES;

function stageOf({ state, held, launchedAt }: Member, since: string): Stage {
  // EC2 gives a launch time to the second.
  const isNew = launchedAt === null || launchedAt.slice(0, 19) >= since.slice(0, 19);
  if (state === "cordoned") return held.length > 0 ? "held up" : "cordoned";
  if (state === "unknown") return "unknown";
  if (state === "ready") return isNew ? "new" : "from before";
  return isNew ? "joining" : "not ready";
}

function Held({ nodes }: { nodes: readonly Member[] }): ReactNode {
  const held = nodes.flatMap((node) => node.held);
  const budgets = [...groupBy(held, ({ pod, budget }) => `${pod.split("/")[0]}/${budget}`)];
  if (budgets.length === 0) return null;
  return (
    <Notice look={VERDICTS.blocked}>
      {budgets.slice(0, MAX_BUDGETS_SHOWN).map(([budget, pods]) => (
        <p key={budget}>
          <strong>
            {some(
              pods.map(({ pod }) => pod),
              2,
            )}
          </strong>{" "}
          cannot be evicted: the budget {budget} allows no disruption just now.
        </p>
      ))}
      {budgets.length > MAX_BUDGETS_SHOWN && (
        <p>And the pods of {plural(budgets.length - MAX_BUDGETS_SHOWN, "more budget")}.</p>
      )}
    </Notice>
  );
}

function Nodes({ nodes, since }: { nodes: readonly Member[]; since: string }): ReactNode {
  const [chosenId, choose] = useState<string>();
  const chosen = nodes.find(({ instanceId }) => instanceId === chosenId);
  const stages = groupBy(nodes, (node) => stageOf(node, since));
  const describe = (node: Member): { key: string; name: string; look: Look } => {
    const stage = stageOf(node, since);
    return { key: node.instanceId, name: `${node.name ?? node.instanceId}: ${stage}`, look: STAGES[stage] };
  };
  return (
    <>
      <ul className="row legend">
        {Object.entries(STAGES).flatMap(([stage, look]) => {
          const count = stages.get(stage as Stage)?.length;
          return count ? (
            <li key={stage}>
              <Mark look={look} /> {stage} <strong>{count}</strong>
            </li>
          ) : (
            []
          );
        })}
      </ul>
      <div className="zones">
        {byZone(nodes).map(([zone, own]) => (
          <div key={zone} className="zone">
            <p>
              {zone} <span className="faint">{plural(own.length, "node")}</span>
            </p>
            <Marks
              label={`Nodes in ${zone}`}
              items={own}
              describe={describe}
              chosen={chosen}
              onChoose={({ instanceId }) => choose(instanceId)}
            />
          </div>
        ))}
      </div>
      {chosen && (
        <p>
          <code>{describe(chosen).name}</code>{" "}
          <span className="faint">
            {chosen.instanceId}
            {chosen.launchedAt && (
              <>
                , launched <Ago at={chosen.launchedAt} />
              </>
            )}
          </span>
          {chosen.held.length > 0 &&
            ` It is held up by ${some(
              chosen.held.map(({ pod }) => pod),
              10,
            )}.`}
        </p>
      )}
      <Held nodes={nodes} />
    </>
  );
}

export const touchesNodes = ({ operation }: Task): boolean =>
  /^nodegroup\.(roll|spot|drain|scale|create|delete)$/.test(operation);

/** A group's nodes as they are now, while a task works on them. */
export const Turnover = ({ place, group, since }: { place: Place; group: string; since: string }): ReactNode => (
  <div className="turnover stack tight">
    <Loaded query={useNodes(place, group)} what="its nodes">
      {({ nodes, errors }) => (
        <>
          <Gaps errors={errors} />
          {nodes.length > 0 ? (
            <Nodes nodes={nodes} since={since} />
          ) : (
            <p className="faint">The group has no node just now.</p>
          )}
        </>
      )}
    </Loaded>
  </div>
);
