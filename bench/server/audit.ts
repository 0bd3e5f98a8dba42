import { isDeepStrictEqual } from "node:util";

/**
 * What is wrong, one line for each cluster. Each has to have one taskset, the one that its apply was told of, and the
 * sandbox has to show what it does for a control: a cluster of the same shape that was rolled in peace.
 */
export async function audit(fleet, db, clusters, applies, controls) {
  const { rows } = await db.query("select id, cluster_name, status, reason from tasksets");
  const faults = [];
  for (const [index, cluster] of [...clusters, ...controls].entries()) {
    const record = await fleet.recordOf(cluster);
    const expected = await fleet.recordOf(controls.find(({ hasOwn }) => hasOwn === cluster.hasOwn));
    const tasksets = rows.filter(({ cluster_name }) => cluster_name === cluster.name);
    const [first, ...more] = tasksets;
    const launchedMore = record.groups.some(({ launches }, place) => launches > expected.groups[place].launches);
    const isDoubled = more.length > 0 || record.updates.length > 1 || launchedMore;
    const isDone =
      first?.status === "succeeded" &&
      first.id === applies[index].id &&
      record.minors.every((minor) => minor === "1.33") &&
      record.cordons + record.leases === 0 &&
      isDeepStrictEqual(record, expected);
    if (isDoubled || !isDone) {
      faults.push({ kind: isDoubled ? "doubled" : "lost", cluster: cluster.name, tasksets, record, expected });
    }
  }
  return faults;
}
