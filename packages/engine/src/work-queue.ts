interface Options<Key> {
  readonly workers: number;
  /** It must not reject. */
  readonly work: (key: Key) => Promise<void>;
  /** Whether one more may begin beside those that run. Call `pump` when the answer may have changed. */
  readonly mayBegin?: (running: number) => boolean;
  readonly onProgress?: () => void;
}

/** First in, first out. A key that is already waiting keeps its place and is not added twice. */
export class WorkQueue<Key> {
  readonly #options: Options<Key>;
  readonly #waiting = new Set<Key>();
  readonly #running = new Set<Promise<void>>();

  constructor(options: Options<Key>) {
    this.#options = options;
  }

  get waiting(): number {
    return this.#waiting.size;
  }

  get idle(): boolean {
    return this.#waiting.size === 0 && this.#running.size === 0;
  }

  has(key: Key): boolean {
    return this.#waiting.has(key);
  }

  add(key: Key): void {
    this.#waiting.add(key);
  }

  delete(key: Key): void {
    this.#waiting.delete(key);
  }

  pump(): void {
    const { workers, work, mayBegin, onProgress } = this.#options;
    for (const key of this.#waiting) {
      if (this.#running.size >= workers || mayBegin?.(this.#running.size) === false) return;
      this.#waiting.delete(key);
      const running: Promise<void> = Promise.resolve(key)
        .then(work)
        .then(() => {
          this.#running.delete(running);
          this.pump();
          onProgress?.();
        });
      this.#running.add(running);
    }
  }

  /** Resolves when nothing runs. */
  async drain(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }
}
