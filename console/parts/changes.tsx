import type { ReactNode } from "react";
import type { Step } from "../api/types.ts";

export const Changes = ({ changes }: Pick<Step, "changes">): ReactNode => (
  <ul className="changes">
    {changes.map(({ field, from, to }) => (
      <li key={`${field} ${from} ${to}`}>
        <span className="faint">
          {from === undefined ? "add " : to === undefined && "remove "}
          {field}:
        </span>{" "}
        {from}
        {from !== undefined && to !== undefined && " → "}
        {to !== undefined && <strong>{to}</strong>}
      </li>
    ))}
  </ul>
);
