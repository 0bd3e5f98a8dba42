import { SELF_MANAGED } from "./cases.ts";
import { crashMatrix } from "./matrix.ts";

crashMatrix(SELF_MANAGED);
