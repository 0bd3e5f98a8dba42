import { MANAGED } from "../crashes/cases.ts";
import { reapedAtEveryCall } from "./every-call.ts";

reapedAtEveryCall(MANAGED);
