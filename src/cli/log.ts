import { type Logger, pino } from "pino";

/** For the commands that run until they are stopped: JSON lines on standard error. */
export const logOf = ({ verbose, logLevel = "info" }: { verbose?: boolean; logLevel?: string }): Logger =>
  pino({ level: verbose ? "debug" : logLevel }, process.stderr);
