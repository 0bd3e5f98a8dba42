import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import type { Colors } from "../output.ts";

/** Narrower than this, a column is no longer worth reading down. */
const MIN_WIDTH = 10;
const GAP = "  ";

export interface Layout {
  /** Tab-separated, for `cut` and `awk`. */
  readonly plain?: boolean;
  readonly width?: number;
}

const terminalWidth = (): number => process.stdout.columns || Number(process.env.COLUMNS) || Infinity;

const wrapped = (text: string, width: number): string[] =>
  stringWidth(text) > width ? wrapAnsi(text, width, { hard: true }).split("\n") : [text];

/** The widest columns give way first. Undefined if they cannot give enough. */
function fitted(widths: readonly number[], room: number): number[] | undefined {
  for (let most = Math.min(room, Math.max(...widths, MIN_WIDTH)); most >= MIN_WIDTH; most--) {
    const cut = widths.map((width) => Math.min(width, most));
    if (cut.reduce((sum, width) => sum + GAP.length + width) <= room) return cut;
  }
  return undefined;
}

/** Lines that fit the terminal. Nothing is cut off: long cells wrap, and where that is not enough, rows become blocks. */
export function table(
  head: readonly string[],
  rows: readonly (readonly string[])[],
  { bold }: Colors,
  { plain, width = terminalWidth() }: Layout = {},
): string[] {
  if (plain) return [head, ...rows].map((row) => row.join("\t"));
  const natural = head.map((title, at) =>
    rows.reduce((most, row) => Math.max(most, stringWidth(row[at] ?? "")), title.length),
  );
  const widths = fitted(natural, width);
  if (!widths) {
    const fields = (row: readonly string[]): string[] =>
      head.flatMap((title, at) => (row[at] ? wrapped(`${bold(title)}: ${row[at]}`, width) : []));
    return rows.flatMap((row) => ["", ...fields(row)]).slice(1);
  }
  return [head.map(bold), ...rows].flatMap((row) => {
    const cells = widths.map((room, at) => wrapped(row[at] ?? "", room));
    const padded = (text = "", at: number): string =>
      text + " ".repeat(Math.max(0, (widths[at] ?? 0) - stringWidth(text)));
    return Array.from({ length: Math.max(...cells.map(({ length }) => length)) }, (_, line) =>
      cells
        .map((cell, at) => padded(cell[line], at))
        .join(GAP)
        .trimEnd(),
    );
  });
}
