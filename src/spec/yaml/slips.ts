// What templates, editors and copying from a web page leave behind in a file.

const PLACEHOLDERS = [
  /\$\{[^{}]{1,100}\}/,
  /\$\([^()]{1,100}\)/,
  /\$[A-Za-z_]\w*/,
  /<[A-Za-z][^<>]{0,100}>/,
  // aws-auth fills in these few itself.
  /\{\{(?!(?:EC2PrivateDNSName|SessionName|SessionNameRaw|AccountID|AccessKeyID)\}\})[^{}]{1,100}\}\}/,
  /\b(?:PLACEHOLDER|REPLACE_?ME|CHANGE_?ME)\w*/,
];
const PLACEHOLDER = new RegExp(PLACEHOLDERS.map(({ source }) => source).join("|"), "g");

export function placeholderIn(text: string): string | undefined {
  const names = [...new Set(text.match(PLACEHOLDER))].slice(0, 5);
  if (names.length === 0) return undefined;
  const what = names.length === 1 ? "is an unexpanded placeholder" : "are unexpanded placeholders";
  return `${names.join(" and ")} ${what}. Put in the real value, by hand or with a tool such as envsubst.`;
}

const HIDDEN = /(?![ \t\n\r])[\p{Cc}\p{Cf}\p{Z}]/u;

export function hiddenCharacterIn(text: string): string | undefined {
  const code = HIDDEN.exec(text)?.[0].codePointAt(0);
  if (code === undefined) return undefined;
  const name = `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
  return `There is an invisible character here (${name}), such as a zero-width or non-breaking space. Retype the line.`;
}

export function curlyQuoteIn(text: string): string | undefined {
  if (!/^[‘’“”„]/.test(text)) return undefined;
  return "This is in curly quotes, which YAML takes as part of the text. Use straight quotes.";
}

/** The first sign that a short value is not what its author meant. */
export const slipIn = (text: string): string | undefined =>
  hiddenCharacterIn(text) ?? curlyQuoteIn(text) ?? placeholderIn(text);

/** Why a line that YAML cannot parse is probably wrong. */
export function slipInLine(line: string): string | undefined {
  if (/^\s*```/.test(line)) return "This line is a Markdown code fence. Remove it.";
  if (/^(<{7}|={7}|>{7})/.test(line)) return "This line is a merge conflict marker. Resolve the conflict.";
  if (/^\s*(- )?[\w./-]+:[^\s/]/.test(line)) return "A space is missing after the colon.";
  if (/^\s*(- )?[A-Za-z]\w*( +[^\s:#]+)?\s*$/.test(line)) return "A colon may be missing after the key.";
  return hiddenCharacterIn(line) ?? placeholderIn(line);
}
