import { forecast } from "../../src/forecast/forecast.ts";
import { workloadsOf } from "../../src/observe/workloads/collector.ts";
import { GROUP } from "./manifests.ts";
import { lacksHeadroom } from "./play/headroom.ts";
import { play, wentWrong } from "./play/play.ts";
import { randomFrom } from "./random.ts";

export const BASE_ORDERS = 3;
export const MAX_ORDERS = 48;
const PACES = ["steady", "burst", "brisk"];

export const forecastOf = ({ listed, change, options }) =>
  forecast({ workloads: workloadsOf(listed) }, [change], options);

/** The base orders owe nothing to the forecast. The next two take the nodes as it says is worst. */
function ordersOf(seed, nodes, worst) {
  const random = randomFrom(`orders/${seed}`);
  const suggested = [...new Set([...worst.filter((name) => nodes.includes(name)), ...nodes])];
  const given = [nodes, nodes.toReversed(), random.shuffled(nodes), suggested, suggested];
  return Array.from({ length: MAX_ORDERS }, (_, n) => ({
    nodes: given[n] ?? random.shuffled(nodes),
    pace: PACES[n % PACES.length],
    shuffle: n === 0 ? undefined : `${seed}/${n}`,
  }));
}

/** Builds a case and plays it until an order goes wrong. Returns a record that holds all that judging it takes. */
export async function tryCase(stage, scenario, orders = undefined) {
  const { seed, themes, change, options, objects } = scenario;
  const listed = await stage.build(objects);
  const told = forecastOf({ listed, change, options });
  const group = objects.filter(({ kind, metadata }) => kind === "Node" && metadata.labels[GROUP] === change.group);
  const nodes = (change.kind === "scale" ? [...told.nodes] : group.map(({ metadata }) => metadata.name)).sort();
  if (change.kind === "scale" && nodes.length !== group.length - change.desired) {
    throw new Error(`To go from ${group.length} nodes to ${change.desired}, the forecast removes ${nodes}`);
  }

  const plays = [];
  const count = orders ?? (told.verdict === "safe" ? BASE_ORDERS : MAX_ORDERS);
  for (const order of ordersOf(seed, nodes, told.nodes).slice(0, count)) {
    if (plays.length > 0) await stage.restore();
    plays.push(await play(stage, scenario, order));
    if (wentWrong(plays.at(-1))) break;
    if (plays.length === 1) plays[0].strained ||= await lacksHeadroom(stage.cluster, plays[0].evicted);
  }
  return { seed, themes, change, options, plays, listed };
}
