import picocolors from "picocolors";

export type OutputFormat = "table" | "json" | "yaml";
export type Colors = ReturnType<typeof picocolors.createColors>;

export const EXIT = { done: 0, failed: 1, pending: 2, refused: 3 } as const;

export function colorsFor(stream: NodeJS.WriteStream): Colors {
  return picocolors.createColors(!!stream.isTTY && stream.hasColors());
}

export const withoutControls = (text: string): string =>
  text.replace(
    /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** A copy in which no text from a file or from AWS can move the cursor, set a colour or start a line of its own. */
export function tame<T>(data: T): T {
  return JSON.parse(JSON.stringify(data), (_key, value: unknown) =>
    typeof value === "string" ? withoutControls(value.replace(/\s*\n\s*/g, " ")) : value,
  );
}

export type Render<T> = (data: T, colors: Colors) => string;

export function show<T>(stream: NodeJS.WriteStream, data: T, render: Render<T>): void {
  const text = render(tame(data), colorsFor(stream));
  if (text) stream.write(`${text}\n`);
}

export const warn = (message: string): void =>
  show(process.stderr, message, (text, { yellow }) => `${yellow("warning:")} ${text}`);

export async function printData(format: OutputFormat, data: unknown): Promise<void> {
  // Loading the YAML library would be a tenth of the time that a listing takes.
  const text =
    format === "json" ? `${JSON.stringify(data, null, 2)}\n` : (await import("../engine/files.ts")).toYaml(data);
  process.stdout.write(text);
}

/** How a command, or a part of one, has ended. People have been told already. */
export interface Ending<Data = object> {
  readonly code: number;
  readonly data: Data;
}

/** Prints the data for scripts, if that is what was asked for, and gives the exit code. */
export async function end(format: OutputFormat, { code, data }: Ending): Promise<number> {
  if (format !== "table") await printData(format, data);
  return code;
}

/** Where words for people go, which is never among the data. */
export const streamFor = (format: OutputFormat): NodeJS.WriteStream =>
  format === "table" ? process.stdout : process.stderr;

/** A command's result, on standard output: drawn for people, or as `asData` gives it for scripts. */
export async function printResult<T>(
  format: OutputFormat,
  result: T,
  render: Render<T>,
  asData: (result: T) => unknown = (data) => data,
): Promise<void> {
  if (format === "table") show(process.stdout, result, render);
  else await printData(format, asData(result));
}
