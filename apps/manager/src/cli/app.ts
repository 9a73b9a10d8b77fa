import type { Providers } from "@hostwright/core";

export interface Output {
  write(text: string): unknown;
  /** Where `write` spells out what would move the cursor, this does not. */
  writeControls?(text: string): unknown;
  readonly isTTY?: boolean;
  readonly columns?: number;
  on?(event: "error", listener: (error: NodeJS.ErrnoException) => void): unknown;
}

export interface Terminal {
  readonly stdin?: NodeJS.ReadableStream & { readonly isTTY?: boolean };
  readonly stdout: Output;
  readonly stderr: Output;
  readonly env: Readonly<Record<string, string | undefined>>;
}

/** What every command is handed. */
export interface App {
  readonly terminal: Terminal;
  providers(): Promise<Providers>;
}

/** A command's work. It resolves to the exit status. */
export type Handler<Flags, Args extends unknown[] = []> = (app: App, flags: Flags, ...args: Args) => Promise<number>;
