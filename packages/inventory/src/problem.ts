export interface InventoryProblem {
  /** Relative to the inventory, with `/` between folders. */
  readonly file: string;
  /** Both count from 1. A problem with a whole file is at 1:1. */
  readonly line: number;
  readonly column: number;
  readonly message: string;
}

export function fileProblem(file: string, message: string): InventoryProblem {
  return { file, line: 1, column: 1, message };
}

/** `file:line:column: message`, on one line whatever the file is called. */
export function formatProblem({ file, line, column, message }: InventoryProblem): string {
  return printable(`${file}:${line}:${column}: ${message}`);
}

/** Spells out what would move a terminal's cursor, or what cannot be seen, such as a no-break space. */
export function printable(text: string): string {
  return text.replace(/(?! )[\p{Cc}\p{Cf}\p{Z}]/gu, (found) => `\\u{${found.codePointAt(0)?.toString(16)}}`);
}

const longestQuote = 70;

export function quote(text: string): string {
  return JSON.stringify(text.length > longestQuote ? `${text.slice(0, longestQuote)}…` : text);
}
