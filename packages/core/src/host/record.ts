export interface HostRecord {
  readonly format: number;
}
