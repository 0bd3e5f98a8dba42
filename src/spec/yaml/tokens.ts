import { CST, Lexer, Parser } from "yaml";
import { MAX_DEPTH, MAX_DOCUMENTS, MAX_TOKENS, tooDeep, tooMany } from "./limits.ts";
import type { Lines } from "./lines.ts";

/** Counting is quick and holds nothing, so a text this long is counted to its end before more of it is parsed. */
const COUNT_AHEAD_AFTER = 100_000;
const MARKERS: readonly string[] = [CST.SCALAR, CST.DOCUMENT, CST.FLOW_END];
const IDLE_LINE = /[ \t]*(?:#[^\n]*)?\n/y;

/** Parses piece by piece, so that a text past a limit is refused before it has filled the memory or the stack. */
export function* boundedTokens(lines: Lines): Generator<CST.Token> {
  const parser = new Parser();
  let [count, documents, strays] = [0, 0, 0];
  for (const { source, offset } of lexemesOf(lines.text)) {
    if (count <= COUNT_AHEAD_AFTER) {
      count += tokensIn(source);
      if (count > COUNT_AHEAD_AFTER) checkCount(lines);
    }
    parser.offset = offset;
    for (const token of parser.next(source)) {
      if (token.type === "document") [documents, strays] = [documents + 1, 0];
      // Once a document has ended too early, all that follows is an error. The first says enough.
      if (token.type !== "error" || ++strays === 1) yield token;
    }
    if (parser.stack.length > MAX_DEPTH + 2) throw tooDeep(lines.locate(offset));
    if (documents >= MAX_DOCUMENTS && parser.stack.length > 0) {
      throw tooMany(lines.locate(offset), MAX_DOCUMENTS, "documents");
    }
  }
  yield* parser.end();
}

function checkCount({ text, locate }: Lines): void {
  if (text.length <= MAX_TOKENS) return;
  let count = 0;
  for (const { source, offset } of lexemesOf(text)) {
    count += tokensIn(source);
    if (count > MAX_TOKENS) throw tooMany(locate(offset), MAX_TOKENS, "YAML tokens");
  }
}

/** Each further line of a long value costs as much as a token. */
function tokensIn(source: string): number {
  let count = MARKERS.includes(source) ? 0 : 1;
  for (let end = source.indexOf("\n", 1); end >= 0; end = source.indexOf("\n", end + 1)) count++;
  return count;
}

/** Without the lines that hold nothing or only a comment, which the parser would keep in memory. */
function* lexemesOf(text: string): Generator<{ source: string; offset: number }> {
  let [offset, idleUntil, isValue] = [0, 0, false];
  for (const source of new Lexer().lex(text)) {
    const isMarker = !isValue && MARKERS.includes(source);
    if (!isValue && !isMarker && (offset === 0 || text[offset - 1] === "\n")) {
      IDLE_LINE.lastIndex = offset;
      if (IDLE_LINE.test(text)) idleUntil = IDLE_LINE.lastIndex;
    }
    if (isValue || isMarker || offset >= idleUntil) yield { source, offset };
    if (!isMarker) offset += source.length;
    isValue = isMarker && source === CST.SCALAR;
  }
}
