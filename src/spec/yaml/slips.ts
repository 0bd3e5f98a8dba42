// What templates, editors and copying from a web page leave behind in a file.

/** Only the start of a long text is searched. */
const SEARCHED = 2048;

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "g");

const PERCENT_VARIABLE = /%[A-Z][A-Z0-9_]{2,100}%/;
const PLACEHOLDER = anyOf(
  /\$\{[^{}]{1,100}\}/,
  /\$\([^()]{1,100}\)/,
  /\$[A-Za-z_]\w{0,100}/,
  /<[\w%][^<>]{0,100}>/,
  // aws-auth fills in these few itself.
  /\$?\{\{(?!(?:EC2PrivateDNSName|SessionName|SessionNameRaw|AccountID|AccessKeyID)\}\})[^{}]{1,100}\}\}/,
  PERCENT_VARIABLE,
  /\b__[A-Z][A-Z0-9_]{0,100}__/,
  /\b(?:PLACEHOLDER|REPLACE_?ME|CHANGE_?ME)\w{0,100}/,
);
/** Forms that are no part of a password or an IAM policy variable, so they can be named wherever they stand. */
const VARIABLE = /\$\{\w{1,100}\}/g;
const TEMPLATE = anyOf(
  VARIABLE,
  PERCENT_VARIABLE,
  /\{\{[-\s]*[\w.$][\w\s.$|()-]{0,100}\}\}/,
  /\{%[-\s][\w\s.|()=-]{1,100}%\}/,
);

function named(found: readonly string[] | null): string | undefined {
  const names = [...new Set(found)].slice(0, 5);
  if (names.length === 0) return undefined;
  const what = names.length === 1 ? "is an unexpanded placeholder" : "are unexpanded placeholders";
  return `${names.join(" and ")} ${what}. Put in the real value, by hand or with a tool such as envsubst.`;
}

export const placeholderIn = (text: string): string | undefined => named(text.slice(0, SEARCHED).match(PLACEHOLDER));

/** A `${NAME}`, in text that may hold secrets. */
export const variableIn = (text: string): string | undefined => named(text.match(VARIABLE));

/** A text that is one placeholder and nothing else, which no script is. */
export function lonePlaceholder(text: string): string | undefined {
  return text.slice(0, SEARCHED).match(PLACEHOLDER)?.[0] === text ? named([text]) : undefined;
}

/** After a character outside ASCII, a joiner or a wide space belongs to the writing. */
const HIDDEN = /(?<!\P{ASCII})(?![ \t\n\r])[\p{Cc}\p{Cf}\p{Z}]/u;

function hiddenCharacterIn(text: string): string | undefined {
  const code = HIDDEN.exec(text.slice(0, SEARCHED))?.[0].codePointAt(0);
  if (code === undefined) return undefined;
  if (code === 0) return "There is a null character here, so the file may be UTF-16 or not text. Save it as UTF-8.";
  const name = `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
  return `There is an invisible character here (${name}), such as a zero-width or non-breaking space. Retype the line.`;
}

function punctuationIn(text: string): string | undefined {
  if (/^[‘’“”„]/.test(text)) {
    return "This is in curly quotes, which YAML takes as part of the text. Use straight quotes.";
  }
  return /^\/[/*]\s/.test(text) ? foreignLine(text) : undefined;
}

/** The first sign that a short value is not what its author meant. */
export const slipIn = (text: string): string | undefined =>
  hiddenCharacterIn(text) ?? punctuationIn(text) ?? placeholderIn(text);

/** Why a line can be no part of a YAML document. */
export function foreignLine(line: string): string | undefined {
  const start = line.slice(0, SEARCHED);
  if (/^\s*```/.test(start)) return "This line is a Markdown code fence. Remove it.";
  if (/^(<{7}|={7}|>{7})/.test(start)) return "This line is a merge conflict marker. Resolve the conflict.";
  if (/^\s*\/[/*]/.test(start)) return "This is a comment in JavaScript's style. Remove it, or start it with #.";
  if (/^ *\t\s*[^\s#]/.test(start)) return "This line is indented with a tab. Use spaces.";
  return undefined;
}

/** Why a line that YAML cannot parse, or takes for a value, is probably wrong. It may hold a secret. */
export function slipInLine(line: string): string | undefined {
  const start = line.slice(0, SEARCHED);
  const sure = foreignLine(start) ?? hiddenCharacterIn(start) ?? punctuationIn(start.trimStart());
  if (sure) return sure;
  if (/^\s*(- )?[\w./-]+:[^\s/]/.test(start)) return "A space is missing after the colon.";
  if (/^\s*(- )?[\w./-]+ ?=/.test(start)) return "Write a colon and a space in place of the equals sign.";
  if (/^\s*-[A-Za-z]/.test(start)) return "A space is missing after the dash.";
  if (/^\s*(- )?[A-Za-z]\w*( +[^\s:#]+)?\s*$/.test(start)) return "A colon may be missing after the key.";
  return undefined;
}

/** A template's own syntax, on a line that YAML cannot parse. It may hold a secret. */
export const templateInLine = (line: string): string | undefined =>
  lonePlaceholder(line.trim()) ?? named(line.slice(0, SEARCHED).match(TEMPLATE));
