import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";

/** A provider's words can have backticks too, so nothing that a shell would read as more than words is offered. */
const plainCommand = /^hostwright( [\w./:=-]+)+$/;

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

/** A message, with its `code` set off. */
export function Prose({ text }: { readonly text: string }): VNode {
  const parts = text.split(/`([^`]+)`/).map((part, index) => {
    if (index % 2 === 0) return part;
    const key = `${index}/${part}`;
    return plainCommand.test(part) ? <Command key={key} text={part} /> : <code key={key}>{part}</code>;
  });
  return <>{parts}</>;
}
