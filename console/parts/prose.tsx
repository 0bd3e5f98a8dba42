import { createElement, type ReactNode } from "react";

/** One of the server's messages. What it has between backticks is shown as code; all else is plain text. */
export const Prose = ({ text }: { text: string }): ReactNode =>
  createElement(
    "span",
    null,
    ...text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? createElement("code", null, part) : part)),
  );
