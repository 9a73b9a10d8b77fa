export { type FileSecrets, openFileSecrets } from "./file-secrets.ts";
export { lockManager } from "./lock.ts";
export { type OpenOptions, openSqliteStore } from "./open.ts";
export type { SqliteStore } from "./store.ts";
export { StoreError } from "./store-error.ts";
