import Table from "cli-table3";

const EDGES =
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid";
const NO_BORDERS = { ...Object.fromEntries(EDGES.split(" ").map((edge) => [edge, ""])), middle: "  " };

/** One line for each row, with the cells aligned. */
export function columns(rows: readonly (readonly string[])[]): string[] {
  if (rows.length === 0) return [];
  const table = new Table({ chars: NO_BORDERS, style: { border: [], "padding-left": 0, "padding-right": 0 } });
  table.push(...rows.map((row) => [...row]));
  return table
    .toString()
    .split("\n")
    .map((line) => line.trimEnd());
}
