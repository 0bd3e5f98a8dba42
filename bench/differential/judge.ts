import { wentWrong } from "./play/play.ts";
import { forecastOf, MAX_ORDERS } from "./trial.ts";

const MIN_WRONG = 0.3;
const MAX_FALSE_ALARMS = 0.02;

/** Holds the present forecast against what really happened in a case. */
export function judge(record) {
  const { change, plays } = record;
  const told = forecastOf(record);
  const isWrong = plays.some(wentWrong);
  // Another choice of nodes to remove is another change, of which the plays say nothing.
  const isOutdated = change.kind === "scale" && String(told.nodes.toSorted()) !== String(plays[0].order.nodes);
  const isContradicted = plays.some(({ completes }) => told.completes === (completes ? "no" : "yes"));
  const disagreements = Object.entries({
    'false "safe"': isWrong && told.verdict === "safe",
    "false alarm": !isWrong && told.verdict !== "safe",
    "`completes` is wrong": isContradicted,
  }).flatMap(([name, holds]) => (holds && !isOutdated ? [name] : []));
  return { record, told, isWrong, isOutdated, disagreements };
}

export function describe({ record: { seed, change, options, plays }, told, isWrong, disagreements }, withLog = false) {
  const { order, completes, harms, log } = plays.at(-1);
  const really = isWrong
    ? `order ${plays.length} (${order.nodes.join(" ")}, ${order.pace}) ${completes ? "completed" : "did not complete"}`
    : `all of ${plays.length} orders went right${plays.length < MAX_ORDERS ? ", but more are due: play it again" : ""}`;
  return [
    `seed ${seed}: ${disagreements.join(", ") || "agrees"}  ${JSON.stringify({ ...change, ...options })}`,
    `  really: ${really}`,
    ...harms.map(({ kind, workload, detail }) => `    ${kind} ${workload}: ${detail}`),
    ...(withLog ? log.map((line) => `      ${line}`) : []),
    `  forecast: ${told.verdict}, completes ${told.completes}, draining ${told.nodes.join(" ") || "nothing"}`,
    ...told.findings
      .filter(({ severity }) => severity !== "note")
      .map(({ code, message }) => `    ${code}: ${message}`),
  ].join("\n");
}

/** The rates, and whether they meet the targets. */
export function summarize(judgements) {
  const cases = judgements.filter(({ isOutdated }) => !isOutdated);
  const right = cases.filter(({ isWrong }) => !isWrong);
  const wrong = cases.length - right.length;
  const count = (name) => cases.filter(({ disagreements }) => disagreements.includes(name)).length;
  const share = (part, { length }) => `${part} of ${length} (${length ? ((100 * part) / length).toFixed(1) : 0}%)`;
  const [falseSafe, falseAlarms] = [count('false "safe"'), count("false alarm")];
  const strained = right.filter(({ record }) => record.plays.some((each) => each.strained)).length;
  const outdated = judgements.length - cases.length;
  const lines = [
    `plays              ${cases.reduce((sum, { record }) => sum + record.plays.length, 0)}`,
    `went wrong         ${share(wrong, cases)}; at least ${100 * MIN_WRONG}% must`,
    `right, at the edge ${share(strained, right)}`,
    `false "safe"       ${share(falseSafe, cases)}; none may be`,
    `false alarms       ${share(falseAlarms, cases)}; at most ${100 * MAX_FALSE_ALARMS}% may be`,
    `  of those right   ${share(falseAlarms, right)}`,
    `completes is wrong ${share(count("`completes` is wrong"), cases)}`,
    ...(outdated ? [`not judged         ${outdated}, as the forecast now removes other nodes than were played`] : []),
  ];
  const passes =
    cases.length > 0 &&
    falseSafe === 0 &&
    falseAlarms <= MAX_FALSE_ALARMS * cases.length &&
    wrong >= MIN_WRONG * cases.length;
  return { text: lines.join("\n"), passes };
}
