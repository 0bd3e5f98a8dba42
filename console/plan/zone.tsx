import { memo, type ReactNode, useState } from "react";
import { plural } from "../../src/model/words.ts";
import type { Pod } from "../api/types.ts";
import { Marks } from "../parts/marks.tsx";
import { FATE_LOOKS, type Node, nameOf, worstOn } from "./zones.ts";

/** A zone of more nodes than the first shows only the second's number with their pods, and the rest as circles. */
const [ALL_OPEN, WORST_OPEN] = [8, 3];

interface Choice {
  readonly chosen: Pod | undefined;
  readonly onChoose: (pod: Pod) => void;
}

const NodeTile = ({ node: { name, isDrained, pods }, ...choice }: Choice & { node: Node }): ReactNode => (
  <div className="node">
    <p title={name}>
      <code>{name.split(".")[0]}</code> {!isDrained && <span className="faint">not drained</span>}
    </p>
    {pods.length === 0 ? (
      <p className="faint">No pods</p>
    ) : (
      <Marks
        label={`Pods on ${name}`}
        items={pods}
        describe={(pod) => ({ key: nameOf(pod), name: `${nameOf(pod)}: ${pod.fate}`, look: FATE_LOOKS[pod.fate] })}
        {...choice}
      />
    )}
  </div>
);

export const Zone = memo(({ name, nodes, ...choice }: Choice & { name: string; nodes: readonly Node[] }): ReactNode => {
  const open = nodes.slice(0, nodes.length > ALL_OPEN ? WORST_OPEN : ALL_OPEN);
  const folded = nodes.slice(open.length);
  const [unfoldedName, unfold] = useState<string>();
  const unfolded = folded.find((node) => node.name === unfoldedName);
  return (
    <div className="zone">
      <h3>
        {name} <span className="faint">{plural(nodes.length, "node")}</span>
      </h3>
      {open.map((node) => (
        <NodeTile key={node.name} node={node} {...choice} />
      ))}
      {folded.length > 0 && (
        <div className="folded">
          <p className="faint">{folded.length} more nodes, each as its worst pod</p>
          <Marks
            label={`More nodes in ${name}`}
            items={folded}
            describe={(node) => ({
              key: node.name,
              name: `${node.name}: ${plural(node.pods.length, "pod")}, at worst ${worstOn(node)}`,
              look: FATE_LOOKS[worstOn(node)],
            })}
            chosen={unfolded}
            onChoose={({ name: own, pods: [worst] }) => {
              unfold(own);
              if (worst) choice.onChoose(worst);
            }}
          />
        </div>
      )}
      {unfolded && <NodeTile node={unfolded} {...choice} />}
    </div>
  );
});
