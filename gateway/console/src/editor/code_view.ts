// CodeMirror, as the YAML editor and the log use it.
import type { Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";

const LOOK = EditorView.theme({
  "&": { height: "100%", color: "var(--text)", fontSize: "12.5px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "20px", overflow: "auto" },
  ".cm-content": { padding: "8px 0", caretColor: "var(--text)" },
  ".cm-line": { padding: "0 12px 0 8px" },
  ".cm-gutters": {
    border: "0",
    backgroundColor: "var(--sunken)",
    color: "var(--muted)",
  },
  ".cm-placeholder": { color: "var(--muted)", opacity: "0.75" },
});

/**
 * The view goes into a shadow root of `host`. There CodeMirror builds its style sheets in script,
 * where in a document it would write a <style>, which the content security policy refuses.
 */
export function mountCodeView(host: HTMLElement, doc: string, extensions: Extension): EditorView {
  const root = host.shadowRoot ?? host.attachShadow({ mode: "open" });
  return new EditorView({ root, parent: root, doc, extensions: [LOOK, extensions] });
}
