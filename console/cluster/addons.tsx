import type { ReactNode } from "react";
import { useAddons } from "../api/queries.ts";
import type { Addon, Place } from "../api/types.ts";
import { BAD, GOOD, Sign, UNKNOWN } from "../parts/badge.tsx";
import { Section, Table } from "../parts/layout.tsx";
import { Empty, Loaded } from "../parts/loaded.tsx";
import { Gaps } from "../parts/notice.tsx";

function Standing({ addon: { installed, latest, behind } }: { addon: Addon }): ReactNode {
  if (!installed || !latest) return <Sign look={UNKNOWN}>unknown</Sign>;
  return behind ? <Sign look={["warn", "up"]}>{latest} is available</Sign> : <Sign look={GOOD}>up to date</Sign>;
}

export const Addons = ({ place }: { place: Place }): ReactNode => (
  <Section title="Add-ons">
    <Loaded query={useAddons(place)} what="the add-ons">
      {({ items, errors }) => (
        <>
          <Gaps errors={errors} />
          {items.length === 0 && !errors?.length && <Empty>EKS manages no add-on here.</Empty>}
          {items.length > 0 && (
            <Table headings={["Add-on", "Installed", "Standing"]}>
              {items.map((addon) => (
                <tr key={addon.name}>
                  <th scope="row">{addon.name}</th>
                  <td data-label="Installed">{addon.installed || "?"}</td>
                  <td data-label="Standing">
                    <Standing addon={addon} />
                    {addon.healthIssues.map((issue) => (
                      <p key={issue}>
                        <Sign look={BAD}>{issue}</Sign>
                      </p>
                    ))}
                  </td>
                </tr>
              ))}
            </Table>
          )}
        </>
      )}
    </Loaded>
  </Section>
);
