/** Why a state folder cannot be used. The message names the file and says what to do. */
export class StoreError extends Error {
  override readonly name = "StoreError";
  readonly reason: "damaged" | "newer" | "replaced" | "retired" | "unusable";

  constructor(reason: StoreError["reason"], message: string, options?: ErrorOptions) {
    super(message, options);
    this.reason = reason;
  }
}
