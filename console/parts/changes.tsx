import type { ReactNode } from "react";
import type { Step } from "../api/types.ts";

export const Changes = ({ changes }: Pick<Step, "changes">): ReactNode => (
  <ul className="changes">
    {changes.map(({ field, from, to }) => (
      <li key={`${field} ${from} ${to}`}>
        <span className="faint">
          {from === undefined ? "+" : to === undefined ? "−" : "~"} {field}:
        </span>{" "}
        {from !== undefined && <del>{from}</del>}
        {from !== undefined && to !== undefined && " → "}
        {to !== undefined && <ins>{to}</ins>}
      </li>
    ))}
  </ul>
);
