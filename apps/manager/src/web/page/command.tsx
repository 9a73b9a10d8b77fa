import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";

const generalCommand = /^hostwright (plan|sync|run|status --watch|approve( \w[\w./-]*)?)$/;
const requests = ["explain", "retry", "replace", "forget"];

/**
 * A provider's words can have backticks too. So a command is offered only in a form that Hostwright itself advises:
 * none skips a question, or does something unasked to another host.
 */
function isOffered(text: string, about: string | undefined): boolean {
  if (generalCommand.test(text)) return true;
  if (about === undefined) return false;
  const forms = [...requests.map((verb) => `${verb} ${about}`), `forget ${about} --unmark`, `maintain ${about} --end`];
  return forms.some((form) => text === `hostwright ${form}`);
}

export function Command({ text }: { readonly text: string }): VNode {
  const code = useRef<HTMLElement>(null);
  const [outcome, setOutcome] = useState<string>();
  // Over plain HTTP a browser gives no clipboard, except to localhost. The selection can still be copied by its keys.
  async function copy(): Promise<void> {
    if (code.current) getSelection()?.selectAllChildren(code.current);
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied");
    } catch {
      setOutcome("Selected");
    }
  }
  return (
    <span class="command">
      <code ref={code}>{text}</code>
      <button
        type="button"
        aria-label={`${outcome ?? "Copy"} ${text}`}
        data-name={text}
        onClick={copy}
        onBlur={() => setOutcome(undefined)}
      >
        {outcome ?? "Copy"}
      </button>
    </span>
  );
}

interface ProseProps {
  readonly text: string;
  /** The host or object that it speaks of, as commands take it. */
  readonly about?: string;
}

/** A message, with its `code` set off. */
export function Prose({ text, about }: ProseProps): VNode {
  const parts = text.split(/`([^`]+)`/).map((part, index) => {
    if (index % 2 === 0) return part;
    const key = `${index}/${part}`;
    return isOffered(part, about) ? <Command key={key} text={part} /> : <code key={key}>{part}</code>;
  });
  return <>{parts}</>;
}
