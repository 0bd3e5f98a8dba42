/** Registers copies of the first cluster, as they were last read. They are never due, so AWS is not asked about them. */
export async function registerCopies({ db }, count) {
  const first = await db.selectFrom("clusters").selectAll().executeTakeFirstOrThrow();
  const rows = Array.from({ length: count }, (_, index) => {
    const name = `fleet-${index + 1}`;
    const labels = { env: ["dev", "staging", "prod"][index % 3], team: `team-${index % 50}` };
    const status = JSON.stringify({ ...JSON.parse(first.status), name, labels });
    return { ...first, name, arn: first.arn.replace(/[^/]+$/, name), status, due_at: Number.MAX_SAFE_INTEGER };
  });
  await db.insertInto("clusters").values(rows).execute();
}
