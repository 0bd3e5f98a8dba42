import { createReadStream } from "node:fs";
import { DaytwoError, messageOf } from "../model/errors.ts";

export const MAX_FILE_BYTES = 5 * 1024 * 1024;
export const TOO_LARGE = "The file is larger than the limit of 5 MB. Check that it is a cluster file, or split it.";

export interface InputFile {
  readonly name: string;
  readonly text: string;
}

const UNREADABLE: Readonly<Record<string, string>> = {
  ENOENT: "There is no such file. Check the path.",
  EISDIR: "This is a folder. Name a file in it.",
  EACCES: "The file may not be read. Check its permissions.",
  ERR_ENCODING_INVALID_ENCODED_DATA: "The file is not UTF-8 text; it may be UTF-16 or Latin-1. Save it as UTF-8.",
};

export const inputName = (path: string): string => (path === "-" ? "stdin" : path);

export const whyUnreadable = (error: unknown): string =>
  UNREADABLE[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);

/** Reads a file, or standard input for `-`, and stops as soon as it passes the limit. */
export async function readInput(path: string, { keepBom = false } = {}): Promise<InputFile> {
  const name = inputName(path);
  try {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) {
      size += chunk.length;
      if (size > MAX_FILE_BYTES) throw new Error(TOO_LARGE);
      chunks.push(chunk);
    }
    return { name, text: new TextDecoder("utf-8", { fatal: true, ignoreBOM: keepBom }).decode(Buffer.concat(chunks)) };
  } catch (error) {
    const message = whyUnreadable(error);
    throw new DaytwoError(`${name}: ${message}`, "failed", {
      problems: [{ file: name, line: 1, column: 1, severity: "error", message }],
    });
  }
}
