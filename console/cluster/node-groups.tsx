import { type ReactNode, useState } from "react";
import { useMayOperate, useNodeGroups } from "../api/queries.ts";
import type { NodeGroup, Place } from "../api/types.ts";
import { BAD, GOOD, type Look, Sign, STATUSES, UNKNOWN, WARN } from "../parts/badge.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { Section, Table } from "../parts/layout.tsx";
import { Empty, Loaded } from "../parts/loaded.tsx";
import { Gaps } from "../parts/notice.tsx";
import { ScaleForm } from "./scale.tsx";
import { UpgradeForm } from "./upgrade.tsx";

const VERBS = ["Scale", "Upgrade"] as const;
const HEADINGS = ["Group", "Status", "Nodes", "Instances", "Version", "AMI"];

const IMAGES: Readonly<Record<NodeGroup["amiStatus"], Look>> = {
  Latest: GOOD,
  Outdated: WARN,
  Updating: ["busy", "turn"],
  Custom: ["quiet", "dash"],
  Unknown: UNKNOWN,
};

function lookOf(status: string): Look {
  if (status.endsWith("FAILED")) return BAD;
  if (status.endsWith("ING")) return STATUSES.running;
  return { ACTIVE: GOOD, DEGRADED: WARN }[status] ?? UNKNOWN;
}

const Cells = ({ group }: { group: NodeGroup }): ReactNode => (
  <>
    <th scope="row">
      {group.name} {group.kind === "self-managed" && <span className="chip">self-managed</span>}
    </th>
    <td data-label="Status">
      <Sign look={lookOf(group.status)}>{group.status.toLowerCase().replace("_", " ")}</Sign>
    </td>
    <td data-label="Nodes">{group.status === "UNKNOWN" ? "?" : group.desiredSize}</td>
    <td data-label="Instances">{group.instanceTypes.join(", ")}</td>
    <td data-label="Version">{group.releaseVersion ?? group.version ?? group.currentAmi}</td>
    <td data-label="AMI" title={group.amiReason}>
      <Sign look={IMAGES[group.amiStatus]}>{group.amiStatus.toLowerCase()}</Sign>
    </td>
  </>
);

export function NodeGroups({ place, version }: { place: Place; version?: string }): ReactNode {
  const mayOperate = useMayOperate();
  const [asked, ask] = useState<{ verb: (typeof VERBS)[number]; group: NodeGroup }>();
  return (
    <Section title="Node groups">
      <Loaded query={useNodeGroups(place)} what="the node groups">
        {({ items, errors }) => (
          <>
            <Gaps errors={errors} />
            {items.length === 0 && !errors?.length && <Empty>It has no node group. A cluster file can add one.</Empty>}
            {items.length > 0 && (
              <Table headings={mayOperate ? [...HEADINGS, "Change"] : HEADINGS}>
                {items.map((group) => (
                  <tr key={group.name}>
                    <Cells group={group} />
                    {mayOperate && (
                      <td className="actions">
                        {VERBS.map((verb) => (
                          <button
                            key={verb}
                            type="button"
                            aria-label={`${verb} ${group.name}`}
                            onClick={() => ask({ verb, group })}
                          >
                            {verb}
                          </button>
                        ))}
                      </td>
                    )}
                  </tr>
                ))}
              </Table>
            )}
          </>
        )}
      </Loaded>
      {asked && (
        <Dialog title={`${asked.verb} ${asked.group.name} of ${place.name}`} onClose={() => ask(undefined)}>
          {asked.verb === "Scale" ? (
            <ScaleForm place={place} name={asked.group.name} />
          ) : (
            <UpgradeForm place={place} group={asked.group} clusterVersion={version} />
          )}
        </Dialog>
      )}
    </Section>
  );
}
