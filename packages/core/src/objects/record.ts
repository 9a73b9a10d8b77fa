import type { Consent } from "../disruption/disruption.ts";
import type { Dated, HistoryEntry, HostRecord, Removal, RetryState } from "../host/record.ts";
import type { ObjectResource } from "../resources.ts";
import { recordFormat } from "../status.ts";

/** Which object at the provider is this one. */
export interface ObjectBinding {
  readonly provider: string;
  readonly id: string;
  readonly token: string;
}

export type ObjectState =
  | { readonly kind: "Unbound"; readonly lastToken?: string }
  /** `sentAt` is set while a request may have gone through. */
  | { readonly kind: "Creating"; readonly provider: string; readonly token: string; readonly sentAt?: number }
  | (ObjectBinding & {
      readonly kind: "Present";
      /** It is being adopted and has no mark of ours yet, so it is not ours to miss. */
      readonly unmarked?: boolean;
      /** It has had all that its spec asks for. */
      readonly usable?: boolean;
      /** When this record's create made it. It is dropped once the object is usable. */
      readonly madeAt?: number;
      /** To its deletion. */
      readonly consent?: Consent;
    })
  /** A load balancer is gone, and another would not have its address. */
  | (ObjectBinding & { readonly kind: "Vanished"; readonly consent?: Consent })
  | (ObjectBinding & { readonly kind: "Deleting"; readonly madeAt?: number });

/** What the engine knows of a network, firewall, placement group or load balancer that a listing cannot tell. */
export interface ObjectRecord extends Pick<HostRecord, "format" | "sent" | "wait" | "requests"> {
  readonly state: ObjectState;
  readonly removal?: Dated<Removal>;
  /** When a person let go of it, after it was removed. */
  readonly forgottenAt?: number;
  /** The rules and ports that its spec has put on an adopted object. Only these are ever taken off. */
  readonly declared?: readonly string[];
  readonly failure?: RetryState;
  /** The same for reads and urgent requests, which go on while something else fails. */
  readonly urgentFailure?: RetryState;
  readonly history?: readonly HistoryEntry[];
}

const emptyRecord: ObjectRecord = { format: recordFormat, state: { kind: "Unbound" } };

export function objectRecordOf({ status }: ObjectResource): ObjectRecord {
  return (status?.record as ObjectRecord | undefined) ?? emptyRecord;
}

export function boundId(state: ObjectState): string | undefined {
  return "id" in state ? state.id : undefined;
}

/** The provider that has it, which a changed spec cannot move it from. */
export function holderOf(resource: ObjectResource): string {
  const { state } = objectRecordOf(resource);
  const unsent = state.kind === "Unbound" || (state.kind === "Creating" && state.sentAt === undefined);
  return unsent ? resource.spec.provider : state.provider;
}

export function objectConsentOf(state: ObjectState): Consent | undefined {
  return "consent" in state ? state.consent : undefined;
}
