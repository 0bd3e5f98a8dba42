import { readFileSync } from "node:fs";

/** The requests that have reached the sandbox so far. The last line is empty, or still being written. */
export const calls = () =>
  readFileSync("calls.jsonl", "utf8")
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

export const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;
export const report = (name, text) => console.log(`${name.padEnd(14)} ${text}`);
