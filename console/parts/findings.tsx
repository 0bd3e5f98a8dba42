import { type ReactNode, useState } from "react";
import { waiverFor } from "../../src/model/finding.ts";
import type { Finding } from "../api/types.ts";
import { Badge, type Look, VERDICTS } from "./badge.tsx";
import { Prose } from "./prose.tsx";
import type { Waiving } from "./waiving.ts";

const SHOWN_AT_FIRST = 8;

const SEVERITIES: Readonly<Record<Finding["severity"], Look>> = {
  blocker: VERDICTS.blocked,
  risk: VERDICTS["at-risk"],
  unknown: VERDICTS.unknown,
  note: ["quiet", "info"],
};

const FindingText = ({ finding: { severity, code, message, fix } }: { finding: Finding }): ReactNode => (
  <div className="finding">
    <div className="row">
      <Badge look={SEVERITIES[severity]}>{severity}</Badge>
      <code className="faint">{code}</code>
    </div>
    <p>
      <Prose text={message} />
    </p>
    <p>
      <strong>Fix:</strong> <Prose text={fix} />
    </p>
  </div>
);

/** With `waiving`, each that stops the change has a box. There is none that waives them all. */
export function Findings({ findings, waiving }: { findings: readonly Finding[]; waiving?: Waiving }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? findings : findings.slice(0, SHOWN_AT_FIRST);
  return (
    <ul className="lines">
      {shown.map((finding) => {
        const waived = waiving?.stateOf(finding);
        return (
          <li key={waiverFor(finding) + finding.message} className="spread">
            <FindingText finding={finding} />
            {waived !== undefined && (
              <label className="waiver">
                <input
                  type="checkbox"
                  checked={waived}
                  onChange={({ target }) => waiving?.set(finding, target.checked)}
                />
                Waive<span className="unseen"> {waiverFor(finding)}</span>
              </label>
            )}
          </li>
        );
      })}
      {findings.length > SHOWN_AT_FIRST && (
        <li>
          <button type="button" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
            {showsAll ? "Show fewer" : `Show all ${findings.length} findings`}
          </button>
        </li>
      )}
    </ul>
  );
}
