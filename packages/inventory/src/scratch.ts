import { closeSync, existsSync, mkdtempSync, openSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Private files for programs that take keys in no other way. */
export class Scratch {
  readonly #folders: string[] = [];
  readonly #descriptors: number[] = [];

  folder(): string {
    const folder = mkdtempSync(join(tmpdir(), "hostwright-"));
    this.#folders.push(folder);
    return folder;
  }

  /** Gives a path to the text, cleaned of what editors add, which ssh does not accept in a key. */
  file(text: string): string {
    const folder = this.folder();
    const path = join(folder, "file");
    const descriptor = openSync(path, "wx", 0o600);
    this.#descriptors.push(descriptor);
    // On Linux the file loses its name before it gets content, so that not even SIGKILL leaves a key behind.
    const nameless = existsSync("/proc/self/fd");
    if (nameless) rmSync(folder, { recursive: true });
    writeFileSync(descriptor, `${text.trim().replaceAll("\r\n", "\n")}\n`);
    return nameless ? `${realpathSync("/proc/self")}/fd/${descriptor}` : path;
  }

  close(): void {
    for (const descriptor of this.#descriptors) closeSync(descriptor);
    for (const folder of this.#folders) rmSync(folder, { recursive: true, force: true });
  }
}

export async function withScratch<T>(use: (scratch: Scratch) => Promise<T>): Promise<T> {
  const scratch = new Scratch();
  try {
    return await use(scratch);
  } finally {
    scratch.close();
  }
}
