import "./file.css";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { useLocation } from "wouter";
import type { Place, Plan, PlanOptions } from "../api/types.ts";
import { planLink } from "../links.ts";
import { BAD, GOOD, Sign, WARN } from "../parts/badge.tsx";
import { Button } from "../parts/button.tsx";
import { PageHeading, Section } from "../parts/layout.tsx";
import { Empty, Loading } from "../parts/loaded.tsx";
import { Trouble } from "../parts/notice.tsx";
import { Prose } from "../parts/prose.tsx";
import { type Review, usePlanning, useReview } from "./checking.ts";
import { draftAt, keepDraft, useDraftKey } from "./drafts.ts";
import { type Annotation, Editor, type EditorHandle } from "./editor.tsx";
import { Sources, useOpening } from "./sources.tsx";

const MAX_LISTED = 50;

/** The flag is shown too, since the server's messages name it. */
const OPTIONS = [
  ["prune", "--prune", "Delete groups that the file leaves out"],
  ["allowReplace", "--allow-replace", "Replace a group for what EKS cannot change"],
  ["upgradeNodeGroups", "--upgrade-node-groups", "Bring groups to the control plane's version"],
  ["upgradeLatest", "--upgrade-latest", "Let latest and auto move what exists"],
  ["forceEviction", "--force-eviction", "Delete pods that their budgets hold"],
] as const satisfies [keyof PlanOptions, string, string][];

function Problems({
  review: { annotations, error, isChecked },
  onGo,
}: {
  review: Review;
  onGo: (to: Annotation) => void;
}): ReactNode {
  if (annotations.length === 0 && !error) {
    return isChecked ? (
      <Empty>
        <Sign look={GOOD}>No problem was found in the file.</Sign>
      </Empty>
    ) : (
      <Loading what="the check" />
    );
  }
  return (
    <>
      <Trouble error={error} />
      <ul className="lines problems">
        {annotations.slice(0, MAX_LISTED).map((each) => (
          <li key={`${each.line} ${each.column} ${each.message}`}>
            <button type="button" onClick={() => onGo(each)}>
              <Sign look={each.severity === "error" ? BAD : WARN}>
                Line {each.line}: {each.severity}
              </Sign>
              <Prose text={each.message} />
            </button>
          </li>
        ))}
        {annotations.length > MAX_LISTED && <li>And {annotations.length - MAX_LISTED} more, marked in the file.</li>}
      </ul>
    </>
  );
}

export function FilePage({ place }: { place: Place }): ReactNode {
  const [, go] = useLocation();
  const editor = useRef<EditorHandle>(null);
  const key = useDraftKey(place);
  const [draft, setDraft] = useState(() => draftAt(key));
  useEffect(() => keepDraft(key, draft), [key, draft]);
  const { text, options } = draft;
  const opening = useOpening(place, (opened) => editor.current?.replaceAll(opened));
  const planning = usePlanning(place);
  const review = useReview(place, draft, planning);

  // A plan with refusals cannot be applied, so those are shown here, at their lines.
  const onSuccess = ({ id, steps, refusals }: Plan): void => {
    if (!id || refusals.length > 0 || draftAt(key) !== draft) return;
    keepDraft(key, { ...draft, plan: id, isApplied: steps.length === 0 });
    go(planLink(id));
  };

  return (
    <>
      <PageHeading title="Cluster file" within={place} actions={<Sources opening={opening} />} />
      <Trouble error={opening.error} />
      <div className="workbench">
        <Editor
          ref={editor}
          initialText={text}
          annotations={review.annotations}
          onChange={(typed) => setDraft({ text: typed, options })}
          onDrop={opening.mutate}
        />
        <div className="stack">
          <Section title="Problems">
            <div aria-live="polite">
              {text.trim() ? (
                <Problems review={review} onGo={(to) => editor.current?.goTo(to)} />
              ) : (
                <Empty>The file is checked as you type.</Empty>
              )}
            </div>
          </Section>
          <Section title="Options">
            <div className="padded stack">
              {OPTIONS.map(([option, flag, meaning]) => (
                <label key={option} className="option">
                  <input
                    type="checkbox"
                    checked={!!options[option]}
                    onChange={({ target }) => setDraft({ text, options: { ...options, [option]: target.checked } })}
                  />
                  <span>
                    {meaning} <code className="faint">{flag}</code>
                  </span>
                </label>
              ))}
              <Button
                isPrimary
                isBusy={planning.isPending}
                isWaiting={!text.trim()}
                onClick={() => planning.mutate(draft, { onSuccess })}
              >
                See the plan
              </Button>
            </div>
          </Section>
        </div>
      </div>
    </>
  );
}
