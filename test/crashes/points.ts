import { normalised } from "./end-state.ts";

/** The lease, which the next process takes over whatever it says. */
const LEASE = ["worker", "fence", "lease_until"];

/** Those that a taskset writes. They are read after every write, so the server's are left out. */
const TABLES = ["tasksets", "tasks", "events"];

function cellsOf(query) {
  return TABLES.flatMap((table) =>
    query(`select * from "${table}"`).flatMap((row) =>
      Object.entries(row)
        .filter(([column]) => !LEASE.includes(column))
        .map(([column, value]) => normalised(`${table}[${row.id ?? ""}].${column} = ${value}`)),
    ),
  );
}

/**
 * Names the effects of one run by what they do, so that the same point is known in another run, whatever has happened
 * before it. A write that changes only the lease or a time leaves the world as the effect before it did, and has no name.
 */
export function pointNamer() {
  const counts = new Map();
  let cells = new Set();
  function describe({ kind, action, detail, query }) {
    if (kind === "call") {
      // These hold a count of writes, or the sandbox's port in a form that cannot be normalised.
      const steady = (key, value) => (/^(resourceVersion|UserData)$/.test(key) ? undefined : value);
      return normalised(`${action} ${JSON.stringify(detail, steady)}`);
    }
    const before = cells;
    cells = new Set(cellsOf(query));
    return before.size === 0 ? "storing the taskset" : [...cells].filter((cell) => !before.has(cell)).join(", ");
  }
  return (effect) => {
    const text = describe(effect);
    if (!text) return undefined;
    counts.set(text, (counts.get(text) ?? 0) + 1);
    return `${text} (${counts.get(text)})`;
  };
}
