import { createHash } from "node:crypto";

/** Choices that are the same for the same seed. */
export function randomFrom(seed) {
  let draws = 0;
  return choicesBy(() => createHash("sha256").update(`${seed}/${draws++}`).digest().readUInt32BE() / 2 ** 32);
}

/** `fraction` gives numbers from 0 up to 1. */
export function choicesBy(fraction) {
  const between = (least, most) => least + Math.floor(fraction() * (most - least + 1));
  const pick = (choices) => choices[between(0, choices.length - 1)];
  return {
    fraction,
    between,
    pick,
    chance: (probability) => fraction() < probability,
    /** One of the keys, each as likely as its value says. */
    weighted: (weights) => pick(Object.entries(weights).flatMap(([key, weight]) => Array(weight).fill(key))),
    shuffled: (items) =>
      items
        .map((item) => ({ item, rank: fraction() }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
  };
}
