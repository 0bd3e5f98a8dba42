import { type ReactNode, useEffect, useId } from "react";
import { Link } from "wouter";
import type { Place } from "../api/types.ts";
import { clusterLink } from "../links.ts";

interface HeadingProps {
  readonly title: string;
  /** The cluster that the page is under. */
  readonly within?: Place;
  readonly badge?: ReactNode;
  readonly actions?: ReactNode;
  readonly children?: ReactNode;
}

export function PageHeading({ title, within, badge, actions, children }: HeadingProps): ReactNode {
  const tab = [title, within?.name ?? [], "daytwo"].flat().join(" · ");
  useEffect(() => {
    document.title = tab;
  }, [tab]);
  return (
    <header className="page-heading">
      <div>
        {within && (
          <p className="crumbs">
            <Link href={clusterLink(within)}>{within.name}</Link> <Whereabouts of={within} />
          </p>
        )}
        <div className="row">
          <h1>{title}</h1>
          {badge}
        </div>
        {children && <div className="row faint">{children}</div>}
      </div>
      {actions && <div className="row">{actions}</div>}
    </header>
  );
}

export const Whereabouts = ({ of }: { of: Omit<Place, "name"> }): ReactNode => (
  <span className="faint">
    {of.region} · {of.account}
  </span>
);

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const heading = useId();
  return (
    <section className="card" aria-labelledby={heading}>
      <header>
        <h2 id={heading}>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export const Fact = ({ name, children }: { name: string; children: ReactNode }): ReactNode => (
  <div>
    <dt>{name}</dt>
    <dd>{children}</dd>
  </div>
);

/** On a phone each row is a card, in which a cell's `data-label` stands for its heading. */
export const Table = ({ headings, children }: { headings: readonly string[]; children: ReactNode }): ReactNode => (
  <table>
    <thead>
      <tr>
        {headings.map((heading) => (
          <th key={heading} scope="col">
            {heading}
          </th>
        ))}
      </tr>
    </thead>
    <tbody>{children}</tbody>
  </table>
);
