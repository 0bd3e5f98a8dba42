import { REPLACEMENT } from "../crashes/cases.ts";
import { reapedAtEveryCall } from "./every-call.ts";

reapedAtEveryCall(REPLACEMENT, { repeats: true });
