import { type ReactNode, useEffect, useRef } from "react";
import { useScalingPlan } from "../api/changes.ts";
import { useNodeGroup } from "../api/queries.ts";
import type { NodeGroupDetails, Place } from "../api/types.ts";
import { WARN } from "../parts/badge.tsx";
import { DialogForm } from "../parts/dialog.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Notice } from "../parts/notice.tsx";

const SIZES = [
  ["min", "Minimum", "minSize"],
  ["desired", "Desired", "desiredSize"],
  ["max", "Maximum", "maxSize"],
] as const;

function Sizes({ place, group: { name, scaling } }: { place: Place; group: NodeGroupDetails }): ReactNode {
  const planning = useScalingPlan(place, name);
  const desired = useRef<HTMLInputElement>(null);
  useEffect(() => desired.current?.focus(), []);

  // A size that is left as it was is not sent, since an autoscaler may have moved it meanwhile.
  const onSubmit = (fields: FormData): void => {
    const edited = SIZES.flatMap(([key, , now]) =>
      Number(fields.get(key)) === scaling[now] ? [] : [[key, Number(fields.get(key))]],
    );
    planning.mutate(edited.length > 0 ? Object.fromEntries(edited) : { max: scaling.maxSize });
  };

  return (
    <DialogForm request={planning} verb="See the plan" onSubmit={onSubmit}>
      <div className="fields">
        {SIZES.map(([key, label, now]) => (
          <label key={key} className="field">
            {label}
            <input
              ref={key === "desired" ? desired : undefined}
              name={key}
              type="number"
              min={0}
              max={5000}
              required
              defaultValue={scaling[now]}
            />
          </label>
        ))}
      </div>
      {scaling.autoScaling && (
        <Notice look={WARN}>An autoscaler may undo a new desired size. {scaling.autoScalingReason}</Notice>
      )}
      <p className="faint">Nothing changes until you apply the plan. Nodes are drained before they are removed.</p>
    </DialogForm>
  );
}

export const ScaleForm = ({ place, name }: { place: Place; name: string }): ReactNode => (
  <Loaded query={useNodeGroup(place, name)} what="its sizes">
    {(group) => <Sizes place={place} group={group} />}
  </Loaded>
);
