import { MANAGED } from "./cases.ts";
import { crashMatrix } from "./matrix.ts";

crashMatrix(MANAGED);
