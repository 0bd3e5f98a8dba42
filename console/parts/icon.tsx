import type { ReactNode } from "react";

const SHAPES = {
  check: "M3 8.5l3.3 3.3L13 4.5",
  cross: "M4 4l8 8M12 4l-8 8",
  warning: "M8 2.2l6.3 11.3H1.7zM8 6.8v2.7M8 11.5v.01",
  question: "M5.3 5.8a2.7 2.7 0 1 1 4.2 2.3C8.6 8.7 8 9.1 8 10.2M8 13v.01",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M5 3.2l7.5 4.8L5 12.8z",
  arrow: "M3 8h10M9 4l4 4-4 4",
  barred: "M8 2a6 6 0 1 0 .01 0M3.8 3.8l8.4 8.4",
  clock: "M8 2a6 6 0 1 0 .01 0M8 5v3.2l2.2 1.3",
  ring: "M8 4a4 4 0 1 0 .01 0",
  dot: "M8 7a1 1 0 1 0 .01 0",
  dash: "M4 8h8",
  plus: "M3.5 8h9M8 3.5v9",
  turn: "M13 8a5 5 0 1 1-1.7-3.8M12 1.5v3.2H8.8",
  wave: "M2 9c2-5 4-4 6-1s4 4 6-1",
  info: "M8 7.5v5M8 4v.01",
  up: "M8 13V3M4 7l4-4 4 4",
  down: "M8 3v10M4 9l4 4 4-4",
} as const;

export type Shape = keyof typeof SHAPES;

/** Always beside words, or within something that has a name. */
export const Icon = ({ shape }: { shape: Shape }): ReactNode => (
  <svg className="icon" viewBox="0 0 16 16" aria-hidden="true">
    <path d={SHAPES[shape]} />
  </svg>
);
