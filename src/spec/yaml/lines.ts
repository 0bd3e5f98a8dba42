import { LineCounter } from "yaml";
import type { Position } from "./tree.ts";

export interface Lines {
  /** With every kind of line ending turned into `\n`. */
  readonly text: string;
  readonly count: number;
  locate(offset: number): Position;
  /** Counted from 1. Empty outside the text. */
  line(number: number): string;
}

export function linesOf(original: string): Lines {
  const text = original.split(/\r\n?/).join("\n");
  const counter = new LineCounter();
  const starts = counter.lineStarts;
  counter.addNewLine(0);
  for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", end + 1)) counter.addNewLine(end + 1);
  return {
    text,
    count: starts.length,
    locate(offset) {
      const { line, col } = counter.linePos(offset);
      return { line, column: col };
    },
    line: (number) => text.slice(starts[number - 1] ?? text.length, starts[number]).trimEnd(),
  };
}
