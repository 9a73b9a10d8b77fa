import type { Kind } from "@hostwright/core";
import type { Schema } from "./structural.ts";

function field(type: string, description: string): Schema {
  return { type, description };
}

const opaque = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

function data(description: string): Schema {
  return { ...opaque, description };
}

const hold = data("What waits for a person. Its id goes in the annotation request.hostwright.dev/approve.");

const nextWindow = field("string", "When the maintenance window opens that an update waits for.");

const object = { id: field("string", "The provider's id."), hold, record: data("The manager's own notes.") };

const fields: Readonly<Record<Kind, Schema>> = {
  Host: {
    phase: field("string", "Where the host is in its life. The conditions say what is wrong, if anything."),
    serverId: field("string", "The provider's id of the server."),
    providerID: field("string", "The providerID of its Node."),
    hostname: field("string", "The name of the server and of its Node."),
    addresses: { ...field("array", "The server's addresses."), items: opaque },
    location: field("string", "Where the server is."),
    power: field("string", "on, off or unknown."),
    pool: field("string", "The pool that this host is a member of."),
    hardware: data("What inspection found."),
    firmware: { ...field("array", "The version of each firmware component."), items: opaque },
    nextWindow,
    hold,
    record: data("The manager's own notes."),
  },
  HostPool: {
    replicas: field("integer", "How many members it has."),
    readyReplicas: field("integer", "How many of them are Ready."),
    updatedReplicas: field("integer", "How many of them match the template."),
    nextWindow,
    selector: field("string", "The members' label selector."),
    assumedReplicas: field("integer", "How many members it is to have."),
    autoscaling: data("What cluster-autoscaler has asked for, and what it is told."),
  },
  HostProvider: { orphanCount: field("integer", "Servers that have this fleet's mark and no Host."), hold },
  HostCluster: {
    unavailable: { ...field("array", "The named hosts that may be out of service."), items: { type: "string" } },
    removed: { ...field("array", "Removed hosts that count as out if they are put back."), items: { type: "string" } },
    leftNodes: { ...field("array", "Nodes to delete once the cluster can be reached."), items: opaque },
    controlPlane: data("With kubeadm: its versions, members, quorum and the end of its certificates."),
  },
  HostAddressPool: {
    allocated: field("integer", "How many addresses are given out."),
    allocations: { ...field("array", "Which host has which address."), items: opaque },
  },
  HostNetwork: object,
  HostFirewall: object,
  HostPlacementGroup: object,
  HostLoadBalancer: {
    ...object,
    addresses: { ...field("array", "The balancer's addresses."), items: opaque },
    targets: { ...field("array", "Each target and its health."), items: opaque },
  },
};

export const unobserved = -1;

/** It keeps unknown fields, so that a manager that is newer than its CRDs loses no part of a record. */
export function statusSchema(kind: Kind): Schema {
  return {
    ...data("What the manager has observed."),
    // One writer replaces it whole. Tracking an owner for each field would double the object's size.
    "x-kubernetes-map-type": "atomic",
    // Without this, Flux takes an object that no manager has seen for a healthy one.
    default: { observedGeneration: unobserved },
    properties: {
      observedGeneration: { ...field("integer", "The generation that this status is about."), default: unobserved },
      conditions: {
        ...field("array", "Ready, Reconciling, Stalled and Drifted."),
        // The rules look for Stalled, and need a bound on what that costs.
        maxItems: 32,
        items: { ...opaque, properties: { type: { type: "string", maxLength: 64 } } },
      },
      ...fields[kind],
    },
  };
}

export interface Column {
  readonly name: string;
  readonly type: string;
  readonly jsonPath: string;
  /** 1 shows it only with `-o wide`. The API server drops a 0, after which the CRD would differ from its manifest. */
  readonly priority?: number;
}

function column(name: string, jsonPath: string, type = "string"): Column {
  return { name, type, jsonPath };
}

function wide(name: string, jsonPath: string): Column {
  return { ...column(name, jsonPath), priority: 1 };
}

const objectColumns = [column("Provider", ".spec.provider"), column("Id", ".status.id")];

const columns: Readonly<Record<Kind, readonly Column[]>> = {
  Host: [
    column("Provider", ".spec.provider"),
    column("Phase", ".status.phase"),
    column("Address", ".status.addresses[0].address"),
    wide("Server", ".status.serverId"),
    wide("Pool", ".status.pool"),
    wide("Power", ".status.power"),
  ],
  HostPool: [
    column("Provider", ".spec.template.spec.provider"),
    column("Desired", ".spec.replicas", "integer"),
    column("Current", ".status.replicas", "integer"),
    column("Available", ".status.readyReplicas", "integer"),
    column("Updated", ".status.updatedReplicas", "integer"),
  ],
  HostProvider: [
    column("Type", ".spec.type"),
    column("Fleet", ".spec.fleet"),
    column("Orphans", ".status.orphanCount", "integer"),
  ],
  HostCluster: [
    column("Version", ".status.controlPlane.version"),
    column("Quorum", ".status.controlPlane.quorum", "boolean"),
    wide("Endpoint", ".status.controlPlane.endpoint"),
    wide("Certificates-End", ".status.controlPlane.certificatesExpireAt"),
  ],
  HostAddressPool: [column("Allocated", ".status.allocated", "integer")],
  HostNetwork: [...objectColumns, column("CIDR", ".spec.cidr")],
  HostFirewall: objectColumns,
  HostPlacementGroup: objectColumns,
  HostLoadBalancer: [...objectColumns, column("Address", ".status.addresses[0].address")],
};

export function printerColumns(kind: Kind): Column[] {
  const ready = '.status.conditions[?(@.type=="Ready")]';
  return [
    ...columns[kind],
    column("Ready", `${ready}.status`),
    column("Reason", `${ready}.reason`),
    column("Age", ".metadata.creationTimestamp", "date"),
    wide("Message", `${ready}.message`),
  ];
}
