import { REPLACEMENT } from "./cases.ts";
import { crashMatrix } from "./matrix.ts";

crashMatrix(REPLACEMENT);
