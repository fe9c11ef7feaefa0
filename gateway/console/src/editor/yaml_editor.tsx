import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { Annotation, EditorState, type Text } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Ref } from "preact";
import { useImperativeHandle, useLayoutEffect, useRef } from "preact/hooks";
import type { Violation } from "../api/types";
import { mountCodeView } from "./code_view";

const COLOURS = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.labelName, tags.typeName], color: "var(--wary)" },
]);

// The library's own marks are data: images, which the content security policy refuses.
const marks = (severity: string, colour: string) => ({
  [`.cm-lintRange-${severity}`]: {
    backgroundImage: "none",
    textDecoration: `underline wavy ${colour}`,
    textUnderlineOffset: "3px",
  },
  [`.cm-lint-marker-${severity}`]: { content: "normal", background: colour },
});
const LOOK = EditorView.theme({
  ...marks("error", "var(--bad)"),
  ...marks("warning", "var(--wary)"),
  ".cm-lint-marker": { width: "8px", height: "8px", margin: "4px 2px", borderRadius: "50%" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "28px", paddingRight: "8px" },
  ".cm-tooltip": {
    maxWidth: "480px",
    border: "1px solid var(--edge)",
    background: "var(--surface)",
  },
});

/** Marks a change that came from outside, and so is no edit. */
const outside = Annotation.define<boolean>();

function diagnosticsOf(doc: Text, findings: Violation[], severity: "error" | "warning") {
  return findings
    .filter(({ line }) => line)
    .map(({ field, description, line: number = 1, column }): Diagnostic => {
      const line = doc.line(Math.min(number, doc.lines));
      const start = column ? column - 1 : Math.max(line.text.search(/\S/), 0);
      const from = Math.min(line.from + start, line.to);
      return { from, to: line.to, severity, message: `${field} ${description}`.trim() };
    });
}

export interface YamlEditorHandle {
  goToLine(line: number): void;
}

interface Props {
  text: string;
  /** What an empty editor shows in grey. */
  example?: string;
  /** Without it the text is read-only. `isAnother`: a paste has replaced all of it. */
  onEdit?: (text: string, isAnother: boolean) => void;
  errors?: Violation[];
  warnings?: Violation[];
  handle?: Ref<YamlEditorHandle>;
}

export function YamlEditor({ text, example = "", onEdit, errors, warnings, handle }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>();
  const latestOnEdit = useRef(onEdit);
  latestOnEdit.current = onEdit;
  useLayoutEffect(() => {
    const listener = EditorView.updateListener.of(
      ({ docChanged, transactions, state, changes }) => {
        if (!docChanged || transactions.some((each) => each.annotation(outside))) return;
        let keepsAny = false;
        changes.iterGaps(() => {
          keepsAny = true;
        });
        const isPaste = transactions.some((each) => each.isUserEvent("input.paste"));
        latestOnEdit.current?.(state.doc.toString(), isPaste && !keepsAny);
      },
    );
    const made = mountCodeView(host.current as HTMLElement, text, [
      LOOK,
      onEdit ? [lintGutter(), history(), listener] : EditorState.readOnly.of(true),
      lineNumbers(),
      keymap.of([...defaultKeymap, ...historyKeymap, ...(onEdit ? [indentWithTab] : [])]),
      yaml(),
      syntaxHighlighting(COLOURS),
      placeholder(example),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Spec" }),
      // The page opens a dropped file, in place of the text.
      EditorView.domEventHandlers({ drop: (event) => Boolean(event.dataTransfer?.files.length) }),
    ]);
    view.current = made;
    return () => made.destroy();
  }, []);
  useLayoutEffect(() => {
    const state = view.current?.state;
    if (!state || state.doc.eq(state.toText(text))) return;
    const changes = { from: 0, to: state.doc.length, insert: text };
    view.current?.dispatch({ changes, annotations: outside.of(true) });
  }, [text]);
  useLayoutEffect(() => {
    const state = view.current?.state;
    if (!state || !onEdit) return;
    const diagnostics = [
      ...diagnosticsOf(state.doc, errors ?? [], "error"),
      ...diagnosticsOf(state.doc, warnings ?? [], "warning"),
    ];
    view.current?.dispatch(setDiagnostics(state, diagnostics));
  }, [errors, warnings]);
  useImperativeHandle(handle ?? null, () => ({
    goToLine(line: number) {
      const doc = view.current?.state.doc;
      if (!doc) return;
      const anchor = doc.line(Math.min(Math.max(line, 1), doc.lines)).to;
      view.current?.focus();
      view.current?.dispatch({ selection: { anchor }, scrollIntoView: true });
    },
  }));
  return <div id="spec" ref={host} class={onEdit ? "code-view editable" : "code-view"} />;
}
