import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import type { Text } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { type ReactNode, type Ref, useEffect, useEffectEvent, useImperativeHandle, useRef } from "react";

/** Something to say at a line. */
export interface Annotation {
  readonly line: number;
  readonly column?: number;
  readonly severity: "error" | "warning";
  readonly message: string;
}

export interface EditorHandle {
  /** It can be undone, like any edit. */
  replaceAll(text: string): void;
  goTo(annotation: Annotation): void;
}

const COLOURS = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--busy)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.comment, tags.meta], color: "var(--faint)" },
]);

const THEME = EditorView.theme({
  "&": { height: "100%" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "var(--mono)", lineHeight: "1.55" },
  ".cm-content": { caretColor: "var(--text)" },
  ".cm-gutters": { background: "var(--page)", color: "var(--faint)", borderColor: "var(--line)" },
  ".cm-placeholder": { color: "var(--faint)" },
  ".cm-tooltip": { background: "var(--card)", borderColor: "var(--edge)", maxWidth: "min(60ch, 90vw)" },
  // CodeMirror's own marks are data: URLs, which the content security policy does not allow.
  ".cm-lintRange": { backgroundImage: "none", textUnderlineOffset: "3px" },
  ".cm-lintRange-error": { textDecoration: "underline wavy var(--bad)", backgroundColor: "var(--bad-wash)" },
  ".cm-lintRange-warning": { textDecoration: "underline dotted var(--warn)", backgroundColor: "var(--warn-wash)" },
  ".cm-lint-marker": { content: "normal", fontWeight: "bold", textAlign: "center", lineHeight: "1" },
  ".cm-lint-marker-error::before": { content: '"×"', color: "var(--bad)" },
  ".cm-lint-marker-warning::before": { content: '"!"', color: "var(--warn)" },
});

function spanOf(text: Text, { line, column = 1 }: Annotation): Pick<Diagnostic, "from" | "to"> {
  const { from, to, text: own } = text.line(Math.min(text.lines, Math.max(1, line)));
  return { from: Math.min(to, from + Math.max(0, column - 1, own.search(/\S/))), to };
}

interface Props {
  readonly ref: Ref<EditorHandle>;
  readonly initialText: string;
  readonly annotations: readonly Annotation[];
  readonly onChange: (text: string) => void;
  readonly onDrop: (file: File) => void;
}

/** Tab is left to the browser, so that the keyboard can leave. */
export function Editor({ ref, initialText, annotations, onChange, onDrop }: Props): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const firstText = useRef(initialText);
  const changed = useEffectEvent(onChange);
  const dropped = useEffectEvent(onDrop);

  useEffect(() => {
    // In a shadow root CodeMirror adopts its style sheet, where otherwise it would need an inline one.
    const root = host.current?.shadowRoot ?? host.current?.attachShadow({ mode: "open" });
    const made = new EditorView({
      doc: firstText.current,
      parent: root,
      extensions: [
        [lineNumbers(), lintGutter(), yaml(), syntaxHighlighting(COLOURS), THEME, EditorView.lineWrapping],
        [history(), keymap.of([...defaultKeymap, ...historyKeymap])],
        placeholder("Paste an eksctl or Rafay cluster file."),
        EditorView.contentAttributes.of({ "aria-label": "Cluster file", tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, state }) => docChanged && changed(state.doc.toString())),
        EditorView.domEventHandlers({
          drop({ dataTransfer }) {
            const [file] = dataTransfer?.files ?? [];
            if (file) dropped(file);
            return !!file;
          },
        }),
      ],
    });
    view.current = made;
    return () => made.destroy();
  }, []);

  useEffect(() => {
    if (!view.current) return;
    const { state } = view.current;
    view.current.dispatch(
      setDiagnostics(
        state,
        annotations.map((each) => ({ ...each, ...spanOf(state.doc, each) })),
      ),
    );
  }, [annotations]);

  useImperativeHandle(ref, () => ({
    replaceAll: (insert) => view.current?.dispatch({ changes: { from: 0, to: view.current.state.doc.length, insert } }),
    goTo(annotation) {
      view.current?.dispatch({
        selection: { anchor: spanOf(view.current.state.doc, annotation).from },
        scrollIntoView: true,
      });
      view.current?.focus();
    },
  }));

  return <div ref={host} className="editor" />;
}
