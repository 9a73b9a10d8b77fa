export const mebibyte = 1024 * 1024;
export const largestFile = 64 * mebibyte;
export const tooLarge = `larger than the limit of ${largestFile / mebibyte} MiB; split it into several files`;

export const deepestNesting = 100;
/** A document is held as a syntax tree while it is read, which takes far more memory than its text. */
export const mostTokensInDocument = 5_000_000;
/** How many times its own size a file's aliases may add, and never more than `largestFile`. */
export const aliasGrowth = 1000;
