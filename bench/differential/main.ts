import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { generateCase } from "./generate/case.ts";
import { describe, judge, summarize } from "./judge.ts";
import { Stage } from "./play/stage.ts";
import { MAX_ORDERS, tryCase } from "./trial.ts";

function positive(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("It must be a whole number above zero.");
  return Number(text);
}

const command = new Command("npm run bench:differential --")
  .description("Holds the forecast against random clusters that are really drained on a real control plane.")
  .option("--cases <n>", "how many clusters", positive, 200)
  .option("--seed <n>", "the first one's seed, from which the others count up", positive, 1)
  .option("--planes <n>", "how many control planes play at once", positive, 2)
  .option("--all-orders", "play the further orders even where the forecast says safe")
  .option("--record <folder>", "save each case and what happened")
  .option("--replay <folder>", "judge the forecast against a recording, with no control plane")
  .option("--show <seed>", "with --replay, show only this case, with each step of its last play", positive)
  .parse();
const options = command.opts();
const judgements = [];

function report(record) {
  const judgement = judge(record);
  judgements.push(judgement);
  if (judgement.disagreements.length > 0) console.log(`${describe(judgement)}\n`);
}

/** Takes seeds until there are none left. A case that cannot be played fails the run. */
async function playFrom(seeds) {
  let stage = await Stage.start();
  for (let seed = seeds.shift(); seed !== undefined; seed = seeds.shift()) {
    try {
      const record = await tryCase(stage, generateCase(seed), options.allOrders ? MAX_ORDERS : undefined);
      if (options.record) writeFileSync(join(options.record, `${seed}.json`), JSON.stringify(record));
      report(record);
      if (judgements.length % 10 === 0) {
        console.error(`${judgements.length} cases in ${Math.round(process.uptime())} s`);
      }
    } catch (error) {
      console.log(`seed ${seed}: not played. ${error.stack}\n`);
      process.exitCode = 1;
      await stage.close();
      stage = await Stage.start();
    }
  }
  await stage.close();
}

const recorded = (seed) => JSON.parse(readFileSync(join(options.replay, `${seed}.json`), "utf8"));

if (options.show) {
  if (!options.replay) command.error("--show needs --replay.");
  console.log(describe(judge(recorded(options.show)), true));
} else {
  if (options.replay) {
    const seeds = readdirSync(options.replay).flatMap((name) => name.match(/^\d+(?=\.json$)/) ?? []);
    for (const seed of seeds.sort((a, b) => a - b)) report(recorded(seed));
  } else {
    if (options.record) mkdirSync(options.record, { recursive: true });
    const seeds = Array.from({ length: options.cases }, (_, n) => options.seed + n);
    await Promise.all(Array.from({ length: Math.min(options.planes, options.cases) }, () => playFrom(seeds)));
  }
  const { text, passes } = summarize(judgements);
  console.log(text);
  if (!passes) process.exitCode = 1;
}
