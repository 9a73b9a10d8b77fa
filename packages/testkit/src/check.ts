/** One case of a suite, for any test framework: `test(check.name, check.run)`. It rejects when it fails. */
export interface Check {
  readonly name: string;
  readonly run: () => Promise<void>;
}
