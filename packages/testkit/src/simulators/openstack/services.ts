import { STATUS_CODES } from "node:http";
import type { HttpResponse } from "@hostwright/core";
import type { ApiRequest, Refusal } from "./api.ts";
import type { Cloud } from "./cloud.ts";
import { glance } from "./glance.ts";
import { neutron } from "./neutron.ts";
import { nova } from "./nova.ts";
import { octavia } from "./octavia.ts";

export interface Service {
  readonly root: string;
  handle(cloud: Cloud, request: ApiRequest): HttpResponse;
  errorBody(refusal: Refusal): object;
}

const novaFaultNames: Readonly<Record<number, string>> = {
  400: "badRequest",
  403: "forbidden",
  404: "itemNotFound",
  409: "conflictingRequest",
  429: "overLimit",
  503: "serviceUnavailable",
};

/** Keystone's, and that of the middleware that checks tokens for every service. */
export function keystoneErrorBody({ status, message }: Refusal): object {
  return { error: { code: status, title: STATUS_CODES[status], message } };
}

export const services = {
  nova: {
    root: "/compute/v2.1",
    handle: nova,
    errorBody: ({ status, message }) => ({ [novaFaultNames[status] ?? "computeFault"]: { code: status, message } }),
  },
  neutron: {
    root: "/network/v2.0",
    handle: neutron,
    errorBody: ({ type, message }) => ({ NeutronError: { type, message, detail: "" } }),
  },
  octavia: {
    root: "/load-balancer/v2/lbaas",
    handle: octavia,
    errorBody: ({ status, message }) => ({
      faultcode: status < 500 ? "Client" : "Server",
      faultstring: message,
      debuginfo: null,
    }),
  },
  glance: {
    root: "/image/v2",
    handle: glance,
    errorBody: ({ status, message }) => ({
      message: `${message}<br /><br />\n\n\n`,
      code: `${status} ${STATUS_CODES[status]}`,
      title: STATUS_CODES[status],
    }),
  },
} satisfies Record<string, Service>;
