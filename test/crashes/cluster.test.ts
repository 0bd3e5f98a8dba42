import { CLUSTER } from "./cases.ts";
import { crashMatrix } from "./matrix.ts";

crashMatrix(CLUSTER);
