import type { ReactNode } from "react";
import { WARN } from "./badge.tsx";
import { Notice, Trouble } from "./notice.tsx";
import { Prose } from "./prose.tsx";

interface Props<Data> {
  readonly query: { readonly data?: Data; readonly error: Error | null; refetch(): unknown };
  /** Follows "Loading". */
  readonly what: string;
  readonly children: (data: Data) => ReactNode;
}

export const Loading = ({ what }: { what: string }): ReactNode => (
  <p className="placeholder" role="status">
    <span className="spinner" /> Loading {what}…
  </p>
);

export const Empty = ({ children }: { children: ReactNode }): ReactNode => <p className="placeholder">{children}</p>;

/** What a query has given or, failing that, why not. What was read before stays, marked as old. */
export function Loaded<Data>({ query: { data, error, refetch }, what, children }: Props<Data>): ReactNode {
  const again = (
    <button type="button" onClick={() => refetch()}>
      Try again
    </button>
  );
  if (data === undefined) return error ? <Trouble error={error} action={again} /> : <Loading what={what} />;
  return (
    <>
      {error && (
        <Notice look={WARN} role="status" action={again}>
          This may be out of date. <Prose text={error.message} />
        </Notice>
      )}
      {children(data)}
    </>
  );
}
