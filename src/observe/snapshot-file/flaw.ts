import { DaytwoError } from "../../model/errors.ts";

/** Something wrong at one place in a file, such as `line 7`. */
export class Flaw extends DaytwoError {
  readonly place: string;

  constructor(place: string, message: string) {
    super(message);
    this.place = place;
  }
}

export const MAX_DEPTH = 100;
export const TOO_DEEP = `This is nested deeper than the limit of ${MAX_DEPTH} levels. Check that it is kubectl's output.`;
export const CUT_SHORT = "The file ends too early, so it was cut short or a bracket is missing. Make it again.";
