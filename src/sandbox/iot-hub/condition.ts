import { isMap } from "../kubernetes/merge-patch.ts";
import { type HubError, invalid } from "./wire.ts";

export type Condition = (twin: object) => boolean;

/** A comparison with a missing property, or one of another type, is undefined, and so is its negation. */
type Test = (twin: object) => boolean | undefined;
type Operand = (twin: object) => unknown;

const TOKEN = /'(?:[^']|'')*'|-?\d+(?:\.\d+)?|[a-z_][\w$]*(?:\.(?:[\w$]+|\[\[[^\]]+\]\]))*|!=|<>|\S/gi;
const SEGMENT = /\[\[([^\]]+)\]\]|[^.]+/g;
const TARGET_PATHS = /^(deviceId$|tags\.|properties\.reported\.)/;

/** An empty condition targets no device, and `*` all of them. */
export function parseTargetCondition(text: string): Condition {
  if (text.trim() === "") return () => false;
  return text.trim() === "*" ? () => true : parseCondition(text, TARGET_PATHS);
}

export function parseCondition(text: string, allowedPaths: RegExp): Condition {
  if (text.includes('"')) throw invalid(`A condition takes only single quotes: ${text}`);
  const tokens: string[] = text.match(TOKEN) ?? [];
  const unexpected = (): HubError => invalid(`The condition is not understood at ${tokens[0] ?? "its end"}: ${text}`);
  const takes = (word: string): boolean => tokens[0]?.toUpperCase() === word && tokens.shift() !== undefined;

  function demand(word: string): void {
    if (!takes(word)) throw unexpected();
  }

  function disjunction(): Test {
    const tests = [conjunction()];
    while (takes("OR")) tests.push(conjunction());
    return decidedBy(true, tests);
  }

  function conjunction(): Test {
    const tests = [term()];
    while (takes("AND")) tests.push(term());
    return decidedBy(false, tests);
  }

  function term(): Test {
    if (takes("NOT")) return not(term());
    if (!takes("(")) return comparison();
    const inner = disjunction();
    demand(")");
    return inner;
  }

  function comparison(): Test {
    const left = operand();
    if (takes("=")) return equal(left, operand());
    if (takes("!=") || takes("<>")) return not(equal(left, operand()));
    if (takes("NIN")) return not(among(left));
    demand("IN");
    return among(left);
  }

  function among(left: Operand): Test {
    demand("[");
    const tests = [equal(left, operand())];
    while (takes(",")) tests.push(equal(left, operand()));
    demand("]");
    return decidedBy(true, tests);
  }

  function operand(): Operand {
    const [token = ""] = tokens;
    const constant = constantOf(token);
    if (constant === undefined && !allowedPaths.test(token)) throw unexpected();
    tokens.shift();
    return constant === undefined ? property(token) : () => constant;
  }

  const test = disjunction();
  if (tokens.length > 0) throw unexpected();
  return (twin) => test(twin) === true;
}

function constantOf(token: string): string | number | boolean | undefined {
  if (/^'.*'$/s.test(token)) return token.slice(1, -1).replaceAll("''", "'");
  if (/^-?\d/.test(token)) return Number(token);
  return /^(true|false)$/i.test(token) ? token.toLowerCase() === "true" : undefined;
}

function property(path: string): Operand {
  const keys = [...path.matchAll(SEGMENT)].map(([plain, bracketed]) => bracketed ?? plain);
  return (twin) => keys.reduce<unknown>((value, key) => (isMap(value) ? value[key] : undefined), twin);
}

function equal(left: Operand, right: Operand): Test {
  return (twin) => {
    const [a, b] = [left(twin), right(twin)];
    return a === undefined || typeof a !== typeof b ? undefined : a === b;
  };
}

function not(test: Test): Test {
  return (twin) => {
    const result = test(twin);
    return result === undefined ? undefined : !result;
  };
}

/** One true decides an OR, and one false an AND. */
function decidedBy(decisive: boolean, tests: readonly Test[]): Test {
  return (twin) => {
    const results = tests.map((test) => test(twin));
    if (results.includes(decisive)) return decisive;
    return results.includes(undefined) ? undefined : !decisive;
  };
}
