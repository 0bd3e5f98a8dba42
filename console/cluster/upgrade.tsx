import type { ReactNode } from "react";
import { useUpgradePlan } from "../api/changes.ts";
import type { NodeGroup, Place } from "../api/types.ts";
import { DialogForm } from "../parts/dialog.tsx";

interface Props {
  readonly place: Place;
  readonly group: NodeGroup;
  readonly clusterVersion?: string;
}

export function UpgradeForm({ place, group, clusterVersion }: Props): ReactNode {
  const planning = useUpgradePlan(place, group.name);
  const isCustom = group.amiStatus === "Custom";
  const onSubmit = (fields: FormData): void => {
    const [version, ami] = ["version", "ami"].map((name) => fields.get(name)?.toString().trim() || undefined);
    planning.mutate({ version, ami, skipHealthCheck: fields.has("skipHealthCheck") });
  };
  return (
    <DialogForm request={planning} verb="See the plan" onSubmit={onSubmit}>
      {group.amiReason && <p>{group.amiReason}</p>}
      {isCustom ? (
        <label className="field">
          Its new image
          <input name="ami" required pattern=" *ami-[0-9a-f]+ *" placeholder="ami-0123456789abcdef0" />
        </label>
      ) : (
        <fieldset className="stack tight" aria-label="Image">
          <label>
            <input type="radio" name="version" value="" defaultChecked /> The newest AMI of{" "}
            {group.version ?? "its version"}
          </label>
          {clusterVersion && clusterVersion !== group.version && (
            <label>
              <input type="radio" name="version" value="cluster" /> The newest AMI of {clusterVersion}, the control
              plane's version
            </label>
          )}
        </fieldset>
      )}
      <label>
        <input type="checkbox" name="skipHealthCheck" /> Even if it is unhealthy{" "}
        <code className="faint">--skip-health-check</code>
      </label>
      <p className="faint">Nothing changes until you apply the plan, which forecasts what happens to each pod.</p>
    </DialogForm>
  );
}
